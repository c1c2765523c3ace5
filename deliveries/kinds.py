"""The kinds of message, as the apps that send them declare them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from workbench.authority.access import AccessContext
from workbench.lazy import StrOrPromise

if TYPE_CHECKING:
    from deliveries.ledger.models import Delivery
    from deliveries.notices import Notice

# A kind's part in `ledger.obstacles`. It gives an obstacle for the id of each row that must not go.
Recheck = Callable[[Sequence["Delivery"], AccessContext], Mapping[int, str]]
# Gives new words for the id of each row that its recheck found to be out of date.
Reword = Callable[[Sequence["Delivery"], AccessContext], Mapping[int, "Notice"]]

EVERY_NOTICE = ("recipient", "agency")


class NoticeKind(NamedTuple):
    placeholders: tuple[str, ...]  # With none, its text does not come from the policy.
    recheck: Recheck | None
    is_scheduled: bool
    reword: Reword | None = None


KINDS: dict[str, NoticeKind] = {}
KIND_LABELS: dict[str, StrOrPromise] = {}
WORDING_FILES: list[Path] = []  # TOML with the default wording of each app's notices.


def declare(
    code: str,
    label: StrOrPromise,
    *placeholders: str,
    recheck: Recheck | None = None,
    reword: Reword | None = None,
    is_scheduled: bool = False,
) -> None:
    KINDS[code] = NoticeKind(placeholders, recheck, is_scheduled, reword)
    KIND_LABELS[code] = label
