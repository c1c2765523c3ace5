from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from cutover.inventory.models import Process
from deliveries import liveness
from deliveries.codes import DeliveryState
from deliveries.hold_api import models as holds
from deliveries.ledger import queries as ledger
from deliveries.ledger.models import Delivery
from deliveries.legacy_commands import queries as older
from deliveries.legacy_commands.models import OlderCommand
from deliveries.payer import queries as commands
from deliveries.payer.codes import FENCED
from reviews.payments.codes import BatchState
from reviews.payments.models import Batch, QueuedMonth
from reviews.sweep.models import Run, RunState
from workbench.authority.access import AccessContext
from workbench.authority.models import Gate
from workbench.authority.roles import Role
from workbench.imports.models import BUSY_STATES, Upload
from workbench.lazy import StrOrPromise
from workbench.people.caseload import unrestricted
from workbench.ui.counts import count_each

# A machine that lost its power keeps its lock for hours, and must not keep the agency paused.
GONE_AFTER = timedelta(minutes=5)
READER_ROLES = (Role.RELEASE, Role.AUDITOR)
MAX_COUNT = 99_999
# Commands are all counted, since release staff classify each. A count of only some would tell
# them how many of those are restricted.
MESSAGES = Delivery.objects.filter(unrestricted("case"))


def live_processes() -> list[Process]:
    """Return the web and worker processes that are running now, on any machine."""
    running = liveness.running_ids()
    recent = Process.objects.filter(beat_at__gt=Now() - GONE_AFTER).order_by("role", "host", "pid")
    recent = recent.annotate(silence=Now() - F("beat_at"))  # type: ignore[no-redef]
    return [process for process in recent if process.pk in running]


def may_see_counts(access: AccessContext) -> bool:
    """Return whether they may see counts of pending work, which span every office."""
    return access.is_machine or access.covers(None, *READER_ROLES)


def unclassified(gate: Gate) -> int:
    """Count the pending commands with no class. A legacy command starts in quarantine, a class."""
    return commands.pending().filter(commands.unclassified(gate)).count()


@dataclass(frozen=True)
class GateStatus:
    gate: Literal["open", "draining", "paused"]
    epoch: int
    reason: str
    checkpoint_at: datetime | None
    in_flight: int


def in_flight() -> int:
    """Count the messages and commands whose calls have begun and have no outcome yet."""
    return ledger.in_flight() + commands.in_flight()


def gate_status(gate: Gate) -> GateStatus:
    """Return the gate's status. Nothing is claimed in a pause, so its count can only fall."""
    count = in_flight()
    return GateStatus(
        gate="open" if not gate.paused else "draining" if count else "paused",
        epoch=gate.epoch,
        reason=gate.reason,
        checkpoint_at=gate.checkpoint_at,
        in_flight=count,
    )


class WorkKind(NamedTuple):
    label: StrOrPromise
    rows: QuerySet[Any]
    afterwards: StrOrPromise  # What happens to it when the workbench reopens.


PENDING_WORK = [
    WorkKind(
        _("Notices waiting to send"),
        MESSAGES.filter(state=DeliveryState.PREPARED),
        _("They go out after a pause"),
    ),
    WorkKind(
        _("Notices being sent, or printed and not mailed"),
        MESSAGES.filter(state=DeliveryState.SENDING),
        _("They are never sent twice"),
    ),
    WorkKind(
        _("Payer transfers being reserved"),
        commands.unresolved().exclude(stage__in=FENCED),
        _("Each needs a decision in a pause"),
    ),
    WorkKind(
        _("Payer transfers waiting for the payer"),
        commands.unresolved().filter(stage__in=FENCED),
        _("Each needs a decision in a pause"),
    ),
    WorkKind(
        _("Payments from the old system that need checking"),
        OlderCommand.objects.filter(older.UNRESOLVED),
        _("Their months stay blocked"),
    ),
    WorkKind(
        _("Batches with the bank"),
        Batch.objects.filter(state=BatchState.RELEASED),
        _("Their payments stay locked"),
    ),
    WorkKind(
        _("Open partner reservations"),
        holds.Hold.objects.filter(state=holds.HoldState.LIVE),
        _("They may expire in a pause"),
    ),
    WorkKind(
        _("Months to recalculate"),
        QueuedMonth.objects.filter(unrestricted("agreement__case")),
        _("They are done after a pause"),
    ),
    WorkKind(
        _("Sweeps running"),
        Run.objects.filter(state=RunState.EXECUTING),
        _("A pause stops them"),
    ),
    WorkKind(
        _("Files being checked or imported"),
        Upload.objects.filter(state__in=BUSY_STATES),
        _("A pause undoes an import"),
    ),
]


def pending_counts() -> list[tuple[WorkKind, str]]:
    """Return each kind of which there is any, with its count across all offices."""
    sizes = count_each([kind.rows for kind in PENDING_WORK], up_to=MAX_COUNT)
    return [(kind, size) for kind, size in zip(PENDING_WORK, sizes, strict=True) if size != "0"]
