"""The reasons why an action is not carried out. Each has a code and one plain sentence."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from django.utils.translation import gettext_lazy as _

from workbench.lazy import StrOrPromise

if TYPE_CHECKING:
    from workbench.journal.models import Entry


class Refusal(Exception):
    code: ClassVar[str]
    sentence: StrOrPromise

    def __init__(self, sentence: StrOrPromise = "") -> None:
        self.sentence = sentence or self.sentence

    def __str__(self) -> str:
        return str(self.sentence)


class NotFound(Refusal):
    code = "not-found"
    sentence = _("This record does not exist, or you do not have access to it.")


class NotPermitted(Refusal):
    code = "not-permitted"
    sentence = _("You do not have permission to do this.")


class NoCapability(NotPermitted):
    code = "no-capability"
    sentence = _("You did not open this form. Open it again from the record's page.")


class LockedOut(NotPermitted):
    code = "shut-out"
    sentence = _(
        "The workbench was restored from a backup, and staff access is being checked. Until that "
        "is done, only the people who are checking it can sign in. Try again later."
    )


class Conflict(Refusal):
    """The record is not in a state that allows the action."""

    code = "conflict"


class AlreadyUsed(Conflict):
    code = "already-used"
    sentence = _("This form was already sent with different answers. The first answers were kept.")


class Stale(Conflict):
    code = "stale"
    sentence = _("This changed after you opened the form. Check it again before you go on.")

    def __init__(self, sentence: StrOrPromise = "", changes: Sequence["Entry"] = ()) -> None:
        super().__init__(sentence)
        self.changes = changes


class Invalid(Refusal):
    """The input is at fault. `field` names the form field to correct, if there is one."""

    code = "invalid"
    sentence = _("Some answers need to be corrected.")

    def __init__(self, sentence: StrOrPromise = "", field: str | None = None) -> None:
        super().__init__(sentence)
        self.field = field


class TryLater(Refusal):
    """Nothing is wrong with the request, and it can be made again later."""


class Paused(TryLater):
    code = "paused"
    sentence = _("The workbench is paused, so nothing can be changed until it resumes.")


class Busy(TryLater):
    code = "busy"
    sentence = _("This record is busy with other work. Nothing was changed. Try again in a moment.")


class TooManyGuesses(TryLater):
    code = "too-many-guesses"
    sentence = _("There were too many wrong passwords. Try again in a few minutes.")


class ImportRunning(TryLater):
    code = "import-running"
    sentence = _("An import is running. Try again when it has finished.")


class ImportInterrupted(TryLater):
    code = "import-interrupted"
    sentence = _(
        "The import was cut off by a pause or a lost connection. Run it again when the "
        "workbench is open. No row is ever imported twice."
    )
