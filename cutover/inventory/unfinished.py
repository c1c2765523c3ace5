"""Every kind of unfinished work, for the cutover's inventory."""

from django.utils.translation import gettext_lazy as _

from cutover.inventory.queries import WORK, Work
from deliveries import codes as ledger
from deliveries.hold_api import models as holds
from deliveries.ledger.models import Delivery
from deliveries.legacy_commands import queries as older
from deliveries.legacy_commands.models import OlderCommand
from deliveries.payer import queries as commands
from deliveries.payer.codes import FENCED
from reviews.payments.codes import BatchState
from reviews.payments.models import Batch, Queued
from reviews.sweep import codes as sweep
from reviews.sweep.models import Run
from workbench.imports.models import BUSY, Upload
from workbench.people.caseload import unrestricted

# Commands are all counted, since release staff classify each. A count of only some would tell
# them how many of those are restricted.
MESSAGES = Delivery.objects.filter(unrestricted("case"))

WORK += [
    Work(
        _("Messages waiting"),
        MESSAGES.filter(state=ledger.DeliveryState.PREPARED).all,
        _("Sent after a pause"),
    ),
    Work(
        _("Messages with a provider, or letters in hand"),
        MESSAGES.filter(state=ledger.DeliveryState.SENDING).all,
        _("Never sent twice"),
    ),
    Work(
        _("Payments on their way to the payer, not fenced"),
        commands.unresolved().exclude(stage__in=FENCED).all,
        _("Classified in a pause"),
    ),
    Work(
        _("Payments fenced for the payer"),
        commands.unresolved().filter(stage__in=FENCED).all,
        _("Classified in a pause"),
    ),
    Work(
        _("Older commands unresolved"),
        OlderCommand.objects.filter(older.UNRESOLVED).all,
        _("Their months stay blocked"),
    ),
    Work(
        _("Batches with the bank"),
        Batch.objects.filter(state=BatchState.RELEASED).all,
        _("They stay fenced"),
    ),
    Work(
        _("Holds served and still live"),
        holds.Hold.objects.filter(state=holds.HoldState.LIVE).all,
        _("They may expire in a pause"),
    ),
    Work(
        _("Months to recalculate"),
        Queued.objects.filter(unrestricted("agreement__case")).all,
        _("Done after a pause"),
    ),
    Work(
        _("Sweeps executing"),
        Run.objects.filter(state=sweep.RunState.EXECUTING).all,
        _("A pause stops them"),
    ),
    Work(
        _("Files being checked or imported"),
        Upload.objects.filter(state__in=BUSY).all,
        _("A pause undoes an import"),
    ),
]
