from pydantic import Field

from workbench.authority.policy import Section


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
