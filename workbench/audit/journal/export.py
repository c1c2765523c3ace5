"""The journal as a table, with everything that an entry holds."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import orjson
from django.db.models import QuerySet, Subquery, Value
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Office
from workbench.journal.models import Entry
from workbench.journal.signing import SIGNED, signer
from workbench.ui.downloads import Sheet
from workbench.ui.history.entries import DAMAGED, actor_name, title
from workbench.ui.paging import Order

BATCH_SIZE = 5000

HEADER = [
    *(_("Entry"), _("When"), _("What"), _("Code"), _("Record"), _("Record type"), _("Record id")),
    *(_("Office"), _("Its owner then"), _("Who"), _("Role"), _("From office"), _("Why")),
    *(_("Before"), _("After"), _("Came in by"), _("Authorized as"), _("Capability"), _("Run")),
    *(_("Policy version"), _("Gate epoch")),
]


def sheet(access: AccessContext, entries: QuerySet[Entry], order: Order) -> Sheet:
    return Sheet(HEADER, _rows(access, _batches(entries, Order("at", order.descending))))


def _rows(access: AccessContext, batches: Iterator[list[Any]]) -> Iterator[tuple[Any, ...]]:
    """Yield a row for each entry. Values before and after stay JSON, which is exact and quick."""
    offices = dict(Office.objects.values_list("pk", "label"))
    zone = access.policy.agency.time_zone
    title_of = cache(lambda code: str(title(code)))
    machine = cache(lambda kind: str(actor_name({"actor": kind})))
    local = lru_cache(maxsize=1)(lambda at: at.astimezone(zone).replace(microsecond=0))
    mac_of = signer()
    damaged: dict[str, Any] = {"subject": str(DAMAGED), "name": str(actor_name({}))}
    for row in chain.from_iterable(batches):
        pk, at, action, subject_type, subject_id, _case, office, _actor, run, detail, mac = row
        fact = (orjson.loads(detail) if mac_of(row[:-1]) == mac else damaged).get
        before, after = fact("before"), fact("after")
        if after:
            after.pop("stored", None)
        yield (
            pk,
            local(at),
            title_of(action),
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


def _batches(entries: QuerySet[Entry], order: Order) -> Iterator[list[Any]]:
    """Yield batches by key. For a cursor, the server would copy every row before giving one."""
    rest = whole = order.sort(entries).values_list(*SIGNED, "mac")
    while rows := list(rest[:BATCH_SIZE]):
        yield rows
        # As it is stored, since an instant that is out of range reads as another.
        at: Any = Subquery(Entry.objects.filter(pk=rows[-1][0]).values("at"))
        rest = whole.filter(order.beyond(at, Value(rows[-1][0])))
