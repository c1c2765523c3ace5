"""What the tests of recipients share."""

from importlib import import_module
from pathlib import Path

from django.db.migrations.loader import MigrationLoader

from deliveries.ledger.models import Delivery
from deliveries.recipients.models import Recipient
from deliveries.sending import transactions
from deliveries.transports.contract import ProviderQueue
from tests.support import make
from tests.support.processes import ROOT

SHARED = "shared@example.org"


def fresh(of):
    """The recipient as stored now, given them or their agreement."""
    return Recipient.objects.get(pk=getattr(of, "caregiver_id", of.pk))


def twins(**second):
    """Two agreements whose caregivers have one email address and nothing else in common."""
    return make.agreement(address=SHARED), make.agreement(**{"address": SHARED.title()} | second)


def ledger(agreement):
    rows = Delivery.objects.filter(case=agreement.pk).order_by("pk")
    return list(rows.values_list("state", "obstacle", "channel"))


def emailed():
    """The addresses that a sender would write to now."""
    return [row.address for row in transactions.claim(ProviderQueue("email"), 50, worker=1).rows]


def run_migration(app, name):
    """Run a data migration again, over records that were made as version 0.1.0 made them."""
    (file,) = Path(ROOT, app, "migrations").glob(f"*_{name}.py")
    apps = MigrationLoader(None).project_state((app, file.stem), at_end=False).apps
    with make.past_the_guards():
        getattr(import_module(f"{app}.migrations.{file.stem}"), name)(apps, None)
