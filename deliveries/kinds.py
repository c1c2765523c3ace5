"""The registry of the kinds of message. The app that sends a kind declares it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from workbench.authority.access import AccessContext
from workbench.lazy import StrOrPromise

# Each hook takes `Delivery` rows. The ledger imports this module, so the type cannot be named here.
# A recheck returns an obstacle for the id of each row that must not be sent.
Recheck = Callable[[Sequence[Any], AccessContext], Mapping[int, str]]
# A rewording returns a new `Notice` for the id of each row that its recheck found out of date.
Reword = Callable[[Sequence[Any], AccessContext], Mapping[int, Any]]
# This returns each row's body with the standing note that is in force on a day, in the same order.
AddNotes = Callable[[Sequence[Any], date], Sequence[str]]

COMMON_PLACEHOLDERS = ("recipient", "agency")


class NoticeKind(NamedTuple):
    placeholders: tuple[str, ...]  # Empty if its text does not come from the policy.
    recheck: Recheck | None
    is_scheduled: bool
    reword: Reword | None = None
    add_notes: AddNotes | None = None


KINDS: dict[str, NoticeKind] = {}
KIND_LABELS: dict[str, StrOrPromise] = {}
WORDING_FILES: list[Path] = []  # TOML with the default wording of each app's notices.


def declare(
    code: str,
    label: StrOrPromise,
    *placeholders: str,
    recheck: Recheck | None = None,
    reword: Reword | None = None,
    add_notes: AddNotes | None = None,
    is_scheduled: bool = False,
) -> None:
    KINDS[code] = NoticeKind(placeholders, recheck, is_scheduled, reword, add_notes)
    KIND_LABELS[code] = label


def scheduled_kinds() -> list[str]:
    """Return the codes of the reminders and warnings, which the calendar triggers."""
    return [code for code, kind in KINDS.items() if kind.is_scheduled]
