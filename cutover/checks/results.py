"""A condition is a function that takes a `ConditionContext` and returns a `ConditionResult`."""

from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext

from cutover.releases.models import Release
from workbench.authority.access import AccessContext


class ConditionContext(NamedTuple):
    release: Release
    access: AccessContext
    is_rollback: bool = False
    # True only in the transaction that reopens. A page may ask every second, so it skips slow work.
    is_final: bool = False


@dataclass(frozen=True)
class ConditionResult:
    """This says whether a condition is met, and why. All staff read it, so it names no case."""

    is_met: bool | None  # None while it is too early to tell.
    text: str
    # If given, `text` is untranslated and has a %s for this. Both are stored, so that a finished
    # release can be read in any language.
    value: str = ""
    url: str = ""  # The page where it can be fixed.
    # Identifies a fault in history, which nobody can fix. A recovery plan can accept exactly it.
    fault: str = ""
    is_excused: bool = False  # It is not met, but does not stop the reopening.

    @property
    def detail(self) -> str:
        return gettext(self.text) % self.value if self.value else self.text

    @property
    def blocks(self) -> bool:
        return self.is_met is False and not self.is_excused


def not_started() -> ConditionResult:
    """Return the result of a condition that cannot be evaluated before the pause."""
    return ConditionResult(None, gettext("This is checked once the pause has begun."))
