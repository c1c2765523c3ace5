from pydantic import Field

from reviews.sweep.codes import EFFECTS, Leg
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


SWITCHES = {
    Leg.SUSPEND: ("enforce_suspend", "agreement.suspend"),
    Leg.TERMINATE: ("enforce_terminate", "agreement.terminate"),
    Leg.HANDOFF: ("enforce_handoff", "agreement.terminate"),
}


def witness_for(leg: Leg, policy: Policy) -> Witness | None:
    """It is limited to the leg's reason, so one termination switch cannot serve the other."""
    switch, code = SWITCHES[leg]
    if not getattr(policy[Sweep], switch):
        return None
    _status, reason = EFFECTS[leg]
    return Witness(f"sweep.{switch}", code, {"reason": reason})
