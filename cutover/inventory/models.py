from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.inventory.builds import Protection
from deliveries.liveness import HEARTBEAT_SECONDS

SILENT_AFTER = timedelta(seconds=3 * HEARTBEAT_SECONDS)


class ProcessRole(models.TextChoices):
    WEB = "web", _("Web")
    WORKER = "worker", _("Worker")


class Process(models.Model):
    """A process writes this row about itself, even in a pause. It is not business data."""

    id = models.IntegerField(primary_key=True, help_text="The key of its presence lock.")
    role = models.CharField(choices=ProcessRole)
    host = models.CharField()
    pid = models.PositiveIntegerField()
    build = models.CharField()
    protections = ArrayField(models.CharField())
    started_at = models.DateTimeField()
    beat_at = models.DateTimeField(help_text="By the database's clock.")

    silence: timedelta  # The time since its last heartbeat, which `live_processes` annotates.

    def __str__(self) -> str:
        return f"{self.role} {self.host}:{self.pid}"

    @property
    def missing_protections(self) -> list[Protection]:
        return [each for each in Protection if each not in self.protections]

    def describe_missing_protections(self) -> str:
        return gettext("Build %(build)s does not enforce: %(protections)s.") % {
            "build": self.build,
            "protections": ", ".join(str(each.label) for each in self.missing_protections),
        }

    @property
    def is_silent(self) -> bool:
        """Return whether it holds its lock but has stopped reporting, as when it is frozen."""
        return self.silence > SILENT_AFTER
