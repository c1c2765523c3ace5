"""The journal as a table, with everything that an entry holds."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import orjson
from django.db.models import FloatField, Func, QuerySet, Value
from django.utils.translation import gettext_lazy as _

from workbench.authority.models import Office
from workbench.authority.standing import Standing
from workbench.journal import wording
from workbench.journal.models import Entry
from workbench.pages.downloads import Sheet
from workbench.pages.paging import Order

AT_A_TIME = 5000
# The driver parses a timestamp in Python, and takes longer over it than over the rest of the row.
SECOND = Func(
    "at", template="floor(date_part('epoch', %(expressions)s))", output_field=FloatField()
)
STORED = ("pk", SECOND, "action", "subject_type", "subject_id", "office", "run", "detail")

HEADER = [
    *(_("Entry"), _("When"), _("What"), _("Code"), _("Record"), _("Record type"), _("Record id")),
    *(_("Office"), _("Its owner then"), _("Who"), _("Role"), _("From office"), _("Why")),
    *(_("Before"), _("After"), _("Came in by"), _("Authorized as"), _("Capability"), _("Run")),
    *(_("Policy version"), _("Gate epoch")),
]


def sheet(standing: Standing, entries: QuerySet[Entry]) -> Sheet:
    return Sheet(HEADER, _rows(standing, entries))


def _rows(standing: Standing, entries: QuerySet[Entry]) -> Iterator[tuple[Any, ...]]:
    """Values before and after stay as the JSON that was stored, which is exact and quick."""
    offices = dict(Office.objects.values_list("pk", "name"))
    zone = standing.policy.agency.time_zone
    title = cache(lambda code: str(wording.title(code)))
    machine = cache(lambda kind: str(wording.who({"actor": kind})))
    local = lru_cache(maxsize=1)(lambda second: datetime.fromtimestamp(second, zone))
    stored = chain.from_iterable(_in_turn(entries))
    for pk, second, action, subject_type, subject_id, office, run, detail in stored:
        fact = orjson.loads(detail).get
        before, after = fact("before"), fact("after")
        if after:
            after.pop("stored", None)
        yield (
            pk,
            local(second),
            title(action),
            action,
            fact("subject"),
            subject_type or None,
            subject_id,
            offices.get(office),
            fact("owner"),
            fact("name") or machine(fact("actor")),
            fact("role"),
            fact("from_office"),
            fact("reason"),
            before and orjson.dumps(before).decode(),
            orjson.dumps(after).decode() if after else None,
            fact("via"),
            fact("proof"),
            fact("capability"),
            run or None,
            fact("policy"),
            fact("epoch"),
        )


def _in_turn(entries: QuerySet[Entry]) -> Iterator[list[Any]]:
    """By key. For a cursor, the server would copy every row aside before it gave the first."""
    order = Order("at", descending=str(entries.query.order_by[0]).startswith("-"))
    rest = whole = order.sort(entries).values_list(*STORED)
    while rows := list(rest[:AT_A_TIME]):
        yield rows
        last = Entry.objects.only("at").get(pk=rows[-1][0])
        rest = whole.filter(order.beyond(Value(last.at), Value(last.pk)))
