"""This lists every kind of work that can have begun and not ended when a pause starts."""

from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from deliveries import codes as ledger
from deliveries.hold_api import models as holds
from deliveries.ledger.models import Delivery
from deliveries.legacy_commands import queries as older
from deliveries.legacy_commands.models import OlderCommand
from deliveries.payer import queries as commands
from deliveries.payer.codes import FENCED
from reviews.payments.codes import BatchState
from reviews.payments.models import Batch, QueuedMonth
from reviews.sweep.models import Run, RunState
from workbench.imports.models import BUSY_STATES, Upload
from workbench.lazy import StrOrPromise
from workbench.people.caseload import unrestricted
from workbench.ui.counts import count_each

MAX_COUNT = 99_999


class WorkKind(NamedTuple):
    label: StrOrPromise
    rows: QuerySet[Any]
    afterwards: StrOrPromise  # What happens to it when the workbench reopens.


# Commands are all counted, since release staff classify each. A count of only some would tell
# them how many of those are restricted.
MESSAGES = Delivery.objects.filter(unrestricted("case"))

KINDS = [
    WorkKind(
        _("Messages waiting"),
        MESSAGES.filter(state=ledger.DeliveryState.PREPARED),
        _("Sent after a pause"),
    ),
    WorkKind(
        _("Messages with a provider, or letters in hand"),
        MESSAGES.filter(state=ledger.DeliveryState.SENDING),
        _("Never sent twice"),
    ),
    WorkKind(
        _("Payments on their way to the payer, not fenced"),
        commands.unresolved().exclude(stage__in=FENCED),
        _("Classified in a pause"),
    ),
    WorkKind(
        _("Payments fenced for the payer"),
        commands.unresolved().filter(stage__in=FENCED),
        _("Classified in a pause"),
    ),
    WorkKind(
        _("Older commands unresolved"),
        OlderCommand.objects.filter(older.UNRESOLVED),
        _("Their months stay blocked"),
    ),
    WorkKind(
        _("Batches with the bank"),
        Batch.objects.filter(state=BatchState.RELEASED),
        _("They stay fenced"),
    ),
    WorkKind(
        _("Holds served and still live"),
        holds.Hold.objects.filter(state=holds.HoldState.LIVE),
        _("They may expire in a pause"),
    ),
    WorkKind(
        _("Months to recalculate"),
        QueuedMonth.objects.filter(unrestricted("agreement__case")),
        _("Done after a pause"),
    ),
    WorkKind(
        _("Sweeps executing"),
        Run.objects.filter(state=RunState.EXECUTING),
        _("A pause stops them"),
    ),
    WorkKind(
        _("Files being checked or imported"),
        Upload.objects.filter(state__in=BUSY_STATES),
        _("A pause undoes an import"),
    ),
]


def counts() -> list[tuple[WorkKind, str]]:
    """Return each kind of which there is any, with its count across all offices."""
    sizes = count_each([kind.rows for kind in KINDS], up_to=MAX_COUNT)
    return [(kind, size) for kind, size in zip(KINDS, sizes, strict=True) if size != "0"]
