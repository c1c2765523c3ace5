"""Columns for a list of entries. They show nothing of an entry whose MAC is wrong."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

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
from workbench.ui.history import labels
from workbench.ui.history.retelling import renamed, retold

NO_FACTS = "{}"


class GenuineDetail(Func):
    """An entry's `detail`, or no facts. The key is not in the database, so Python judges."""

    template = "json_build_array(%(expressions)s)::text"
    output_field = TextField()

    def get_db_converters(self, connection: Any) -> list[Any]:
        return [lambda stored, expression, connection: _detail_if_genuine(stored)]


@lru_cache(maxsize=1)  # Several columns of a row ask in turn.
def _detail_if_genuine(stored: str) -> str:
    pk, at, *others, detail, mac = orjson.loads(stored)
    is_genuine = signer()([pk, instants.from_text(at), *others, detail]).hex() == mac
    return str(detail) if is_genuine else NO_FACTS


def checked() -> dict[str, GenuineDetail]:
    """The annotations of a tab that has these columns."""
    return {"genuine": GenuineDetail(*SIGNED, Func("mac", Value("hex"), function="encode"))}


def fact(heading: StrOrPromise, words: Callable[[Any], StrOrPromise], **more: Any) -> Column:
    """`words` is given the facts of a genuine entry."""

    def show(detail: str, policy: object) -> StrOrPromise:
        return "" if detail == NO_FACTS else words(orjson.loads(detail))

    return Column(heading, "genuine", show, **more)


def _record(detail: str, policy: object) -> StrOrPromise:
    if detail == NO_FACTS:
        return labels.DAMAGED
    return renamed(orjson.loads(detail).get("subject", ""))


def _warning(detail: str, access: AccessContext) -> SafeString | None:
    return badge(_("Cannot be trusted"), "bad") if detail == NO_FACTS else None


RECORD = Column(_("Record"), "genuine", _record, remark=_warning)
WHO = fact(_("Who"), labels.who)
COLUMNS = [
    Column(_("When"), "at", formats.instant, sort="at"),
    Column(_("What"), "action", labels.title),
    RECORD,
    WHO,
    fact(_("Why"), lambda facts: retold(facts.get("reason", "")), style="extra long"),
]
