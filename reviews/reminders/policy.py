from pathlib import Path

from pydantic import Field

from deliveries.kinds import WORDING_FILES
from workbench.authority.policy import Section

WORDING_FILES.append(Path(__file__).with_name("notices.toml"))


class Reminders(Section):
    key = "reminders"

    renewal_days: int = Field(ge=1, le=365, strict=True)
