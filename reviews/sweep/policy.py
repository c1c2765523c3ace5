from pydantic import Field

from reviews.sweep.models import EFFECTS, Leg
from workbench.authority.policy import Policy, Section
from workbench.authority.proofs import Witness


class Sweep(Section):
    key = "sweep"

    scheduled: bool
    # Strict, so that only a plain `true` turns enforcement on.
    enforce_suspend: bool = Field(strict=True)
    enforce_terminate: bool = Field(strict=True)
    enforce_handoff: bool = Field(strict=True)
    lapse_months: int = Field(ge=1, le=120, strict=True)
    findings_hold_days: int = Field(ge=0, le=365, strict=True)
    warning_days: int = Field(ge=1, le=365, strict=True)


# For each leg: the setting that turns it on, and the action that this allows.
SWITCHES = {
    Leg.SUSPEND: ("enforce_suspend", "agreement.suspend"),
    Leg.TERMINATE: ("enforce_terminate", "agreement.terminate"),
    Leg.HANDOFF: ("enforce_handoff", "agreement.terminate"),
}


def witness_for(leg: Leg, policy: Policy) -> Witness | None:
    """Return the witness that lets the system enforce this leg, or None if its switch is off.

    Only this function makes a witness. Each is limited to its leg's reason, so that one termination
    switch cannot stand in for the other.
    """
    switch, code = SWITCHES[leg]
    if not getattr(policy[Sweep], switch):
        return None
    _status, reason = EFFECTS[leg]
    return Witness(f"sweep.{switch}", code, {"reason": reason})
