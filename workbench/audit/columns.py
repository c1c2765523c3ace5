"""Columns for a list of entries. They show nothing of an entry whose MAC is wrong."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from django.db.models import Func, TextField, Value
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.database import instants
from workbench.journal.signing import SIGNED, signer
from workbench.lazy import StrOrPromise
from workbench.ui import formats
from workbench.ui.columns import Column, badge
from workbench.ui.history import entries

NO_FACTS = "{}"


class CheckedEntry(NamedTuple):
    subject_type: str
    subject_id: int | None
    detail: str  # `NO_FACTS` if the entry is damaged.


class CheckedColumns(Func):
    """Selects an entry's signed columns, and checks its MAC in Python, where the key is."""

    template = "json_build_array(%(expressions)s)::text"
    output_field = TextField()

    def get_db_converters(self, connection: Any) -> list[Any]:
        return [lambda stored, expression, connection: _check(stored)]


@lru_cache(maxsize=1)  # Several columns of a row ask in turn.
def _check(stored: str) -> CheckedEntry:
    *values, mac = orjson.loads(stored)
    entry = dict(zip(SIGNED, values, strict=True))
    entry["at"] = instants.from_text(entry["at"])
    detail = entry["detail"] if signer()(list(entry.values())).hex() == mac else NO_FACTS
    return CheckedEntry(entry["subject_type"], entry["subject_id"], detail)


def checked() -> dict[str, CheckedColumns]:
    """Return the annotations that a tab with these columns needs."""
    return {"genuine": CheckedColumns(*SIGNED, Func("mac", Value("hex"), function="encode"))}


def fact(heading: StrOrPromise, words: Callable[[Any], StrOrPromise], **options: Any) -> Column:
    """Return a column that shows what `words` makes of a genuine entry's facts."""

    def show(entry: CheckedEntry, policy: object) -> StrOrPromise:
        return "" if entry.detail == NO_FACTS else words(orjson.loads(entry.detail))

    return Column(heading, "genuine", show, **options)


def _record(entry: CheckedEntry, policy: object) -> str:
    return entries.record_name(entry.subject_type, entry.subject_id, orjson.loads(entry.detail))


def _warning(entry: CheckedEntry, access: AccessContext) -> SafeString | None:
    return badge(_("Cannot be trusted"), "bad") if entry.detail == NO_FACTS else None


RECORD = Column(_("Record"), "genuine", _record, remark=_warning)
WHO = fact(_("Who"), entries.actor_name)
COLUMNS = [
    Column(_("When"), "at", formats.instant, sort="at"),
    Column(_("What"), "action", entries.title),
    RECORD,
    WHO,
    fact(_("Why"), lambda facts: entries.stored_text(facts.get("reason", "")), style="extra long"),
]
