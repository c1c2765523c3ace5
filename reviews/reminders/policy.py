from pydantic import Field

from workbench.authority.policy import Section


class Reminders(Section):
    key = "reminders"

    renewal_days: int = Field(ge=1, le=365, strict=True)
