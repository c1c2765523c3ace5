"""Django looks here for the app's models."""

from cutover.releases.runbook import models  # noqa: F401
