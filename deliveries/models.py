"""Imports the models that live in topic packages, because Django looks for them only here."""

import deliveries.ledger.models
import deliveries.letters.models
import deliveries.recipients.models  # noqa: F401
