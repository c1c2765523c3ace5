from django.db import models
from django.utils.translation import gettext_lazy as _

from reviews.codes import PER_DIEM_BEGINS, REVIEW_OVERDUE, SUSPENSION_LAPSED, Status


class Leg(models.TextChoices):
    SUSPEND = "suspend", _("Suspend")
    TERMINATE = "terminate", _("Terminate")
    HANDOFF = "handoff", _("Hand off")


# The status and reason that each leg gives an agreement.
EFFECTS: dict[str, tuple[Status, str]] = {
    Leg.SUSPEND: (Status.SUSPENDED, REVIEW_OVERDUE),
    Leg.TERMINATE: (Status.TERMINATED, SUSPENSION_LAPSED),
    Leg.HANDOFF: (Status.TERMINATED, PER_DIEM_BEGINS),
}
# The warning that must precede each leg. A handoff needs none, as the per diem is already paid.
WARNINGS: dict[Leg, str] = {Leg.SUSPEND: "suspension_warning", Leg.TERMINATE: "lapse_warning"}


class Hold(models.TextChoices):
    """Why a candidate is held back. Where several apply, it is listed under the first."""

    REVIEWED = "reviewed", _("Its review is complete, so it can be reinstated")
    AWAITING = "awaiting", _("Its findings await approval")
    FINDINGS = "findings", _("Findings were submitted, returned or withdrawn lately")
    UNWARNED = "unwarned", _("No warning was delivered in time")


class RunState(models.TextChoices):
    PREVIEWED = "previewed", _("Previewed")
    EXECUTING = "executing", _("Running")
    OBSERVED = "observed", _("Observed")
    COMPLETED = "completed", _("Completed")
    FAILED = "failed", _("Failed")
    EXPIRED = "expired", _("Expired")


FINISHED = (RunState.OBSERVED, RunState.COMPLETED, RunState.FAILED)
# A state can lead to itself, so that a run can renew its lease or record its announcement.
MOVES: dict[str, list[RunState]] = {
    RunState.PREVIEWED: [RunState.EXECUTING, RunState.EXPIRED],
    RunState.EXECUTING: [RunState.EXECUTING, *FINISHED],
    **{state: [state] for state in FINISHED},
}


class Failure(models.TextChoices):
    PAUSED = "paused", _("The workbench was paused, which stopped it.")
    CRASHED = "crashed", _("It crashed: its process stopped, or no worker took it up.")
    NOT_PERMITTED = "not_permitted", _("The person who started it lost the authority to run it.")
    ERROR = "error", _("An error stopped it. The worker's log has the details.")


class Announcement(models.TextChoices):
    """What became of a finished run's event."""

    PREPARED = "prepared"
    FAILED = "failed"


class RowResult(models.TextChoices):
    CHANGED = "changed", _("Changed")
    MOVED_ON = "moved_on", _("Left: it no longer met the rule")
    HELD = "held", _("Left: it had since been held back")
    NOT_PERMITTED = "not_permitted", _("Left: outside the executor's authority")
    SWITCHED_OFF = "switched_off", _("Left: the switch was turned off")
    BUSY = "busy", _("Left: other work was holding it")
