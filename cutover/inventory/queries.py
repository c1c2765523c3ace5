from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import F
from django.db.models.functions import Now

from cutover.inventory.models import Process
from deliveries import liveness
from deliveries.ledger import queries as ledger
from deliveries.payer import queries as commands
from deliveries.payer.pending import queries as pending_commands
from workbench.authority.access import AccessContext
from workbench.authority.models import Gate
from workbench.authority.roles import Role

# A machine that lost its power keeps its lock for hours, and must not keep the agency paused.
GONE_AFTER = timedelta(minutes=5)
OVERSEERS = (Role.RELEASE, Role.AUDITOR)


def live_processes() -> list[Process]:
    """The web and worker processes that exist now, on any machine."""
    running = liveness.running_ids()
    lately = Process.objects.filter(beat_at__gt=Now() - GONE_AFTER).order_by("role", "host", "pid")
    heard = lately.annotate(silence=Now() - F("beat_at"))  # type: ignore[no-redef]
    return [process for process in heard if process.pk in running]


def oversees(access: AccessContext) -> bool:
    return access.is_machine or access.covers(None, *OVERSEERS)


def unclassified(gate: Gate) -> int:
    """An older command is never among them: it starts in quarantine, which is a class."""
    return pending_commands.pending().filter(pending_commands.unclassified(gate)).count()


@dataclass(frozen=True)
class GateStatus:
    gate: Literal["open", "draining", "paused"]
    epoch: int
    reason: str
    checkpoint_at: datetime | None
    in_flight: int


def in_flight() -> int:
    return ledger.in_flight() + commands.in_flight()


def gate_status(gate: Gate) -> GateStatus:
    """Nothing is claimed once a pause has committed, so a count taken after it can only fall."""
    flying = in_flight()
    return GateStatus(
        gate="open" if not gate.paused else "draining" if flying else "paused",
        epoch=gate.epoch,
        reason=gate.reason,
        checkpoint_at=gate.checkpoint_at,
        in_flight=flying,
    )
