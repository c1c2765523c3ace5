"""The journal as a list, with its export. Each filter is put in a form that an index serves."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

import orjson
from django.db.models import Func, Max, Min, Q, QuerySet, Subquery, TextField, Value
from django.http import HttpResponseBase
from django.utils.safestring import SafeString
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.models import Case, Office, Person
from workbench.authority.refusals import Invalid
from workbench.authority.roles import CASE_READERS, Role
from workbench.database import instants
from workbench.database.search import matching
from workbench.journal.models import ADMINISTERED, REFUSED, Entry
from workbench.journal.queries import about
from workbench.journal.signing import SIGNED, signer
from workbench.lazy import StrOrPromise
from workbench.tables.identifiers import clean_identifier
from workbench.ui import formats
from workbench.ui.columns import Column, badge
from workbench.ui.downloads import Sheet
from workbench.ui.filters import Inputs, asked_in
from workbench.ui.history import labels
from workbench.ui.history.entries import (
    DAMAGED,
    actor_name,
    describe,
    record_name,
    stored_text,
    title,
)
from workbench.ui.history.queries import visible_entries
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.paging import Order, Split
from workbench.ui.requests import Request

NO_FACTS = "{}"


class CheckedEntry(NamedTuple):
    """What a list's columns are given. They show nothing of an entry whose MAC is wrong."""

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
    return record_name(entry.subject_type, entry.subject_id, orjson.loads(entry.detail))


def _warning(entry: CheckedEntry, access: AccessContext) -> SafeString | None:
    return badge(_("Cannot be trusted"), "bad") if entry.detail == NO_FACTS else None


RECORD = Column(_("Record"), "genuine", _record, remark=_warning)
WHO = fact(_("Who"), actor_name)
COLUMNS = [
    Column(_("When"), "at", formats.instant, sort="at"),
    Column(_("What"), "action", title),
    RECORD,
    WHO,
    fact(_("Why"), lambda facts: stored_text(facts.get("reason", "")), style="extra long"),
]


# Each match costs an index scan of its own.
MOST_MATCHES = 25
BATCH_SIZE = 5000
TABS = {
    "all": Tab(
        _("Everything"), Q(), _("There are no entries that you may see."), annotations=checked
    ),
    "refused": Tab(
        _("Refusals"), Q(action=REFUSED), _("No action has been refused."), annotations=checked
    ),
}


def journal(request: Request) -> HttpResponseBase:
    access, inputs = request.access, Inputs(asked_in(request))
    by_office, office = office_filter(access, "office"), inputs.asked.get("office", "")
    offices = by_office.members(office) if office in by_office.choices else None
    cases = inputs.read("q", _("Case reference or name"), partial(_cases, access), type="search")
    people = inputs.read("person", _("Person"), _people)
    run = inputs.read("run", _("Run"), str, type="hidden")
    subject = inputs.read("subject", _("Record"), _subject, type="hidden")
    tests = [inputs.period(access, "at"), subject or Q(), _of_run(run) if run else Q()]
    tests += [Q(case__in=cases)] if cases is not None else []
    tests += [Q(actor__in=people)] if people is not None else []

    # One record's history is short, and follows it from office to office.
    if subject or cases is not None:
        split = _split("case", Case, cases)
    else:
        happened_here, theirs = _in_their_offices(access)
        tests.append(happened_here)
        split = _split("actor", Person, people) or _split("office", Office, offices or theirs)
    entries = visible_entries(access).filter(*tests)

    context: dict[str, Any] = {}
    if subject and (newest := entries.order_by("-pk").first()):
        is_case = inputs.asked["subject"].startswith("case:")
        context["only"] = newest.case if is_case else describe(newest, access.policy).subject
    listing = Listing(
        name="journal",
        title=_("History"),
        route="entry",
        columns=COLUMNS,
        sort="-at",
        tabs=TABS,
        topics="agreement review delivery recipient",
        filters=[
            Filter.on("action", _("Action"), _("All actions"), _titles(get_language())),
            by_office,
        ],
        inputs=inputs,
        split=split,
        sheets={"": partial(_sheet, access)},
        template="audit/journal.html",
        context=context,
    )
    return list_page(request, listing, entries)


@cache
def _titles(language: str) -> dict[str, str]:
    """Return each code's title, in alphabetical order. A shared title has its code added."""
    titles = {code: str(title(code)) for code in [*ACTIONS, *labels.EVENTS]}
    words = list(titles.values())
    return {
        code: name if words.count(name) == 1 else f"{name} ({code})"
        for code, name in sorted(titles.items(), key=lambda item: item[::-1])
    }


def _in_their_offices(access: AccessContext) -> tuple[Q, list[int] | None]:
    """Return the filter for their offices' entries, and those offices if nothing else matches."""
    if access.covers(None, Role.AUDITOR) or not access.holds(*CASE_READERS):
        return Q(), None
    here = access.within("office", *CASE_READERS)
    if access.covers(None, Role.ADMINISTRATOR):
        return here and here | Q(subject_type__in=ADMINISTERED), None
    if not here:
        return Q(office__isnull=False), None
    return here, sorted({pk for g in access.grants if g.role in CASE_READERS for pk in g.offices})


def _of_run(run: str) -> Q:
    """Return the filter for one run, with its time range so that the other indexes serve."""
    span = Entry.objects.filter(run=run).aggregate(first=Min("at"), last=Max("at"))
    return Q(run=run, at__range=(span["first"], span["last"])) if span["first"] else Q(pk__in=[])


def _split(lookup: str, model: Any, ids: list[int] | None) -> Split | None:
    if not ids or len(ids) == 1:
        return None
    return Split(lookup, model.objects.filter(pk__in=ids))


def _cases(access: AccessContext, typed: str) -> list[int]:
    return _named(Case.visible_to(access), Case.has_reference(typed), typed)


def _people(typed: str) -> list[int]:
    """Search all staff. No name is shown but those in entries that the reader may see."""
    return _named(Person.objects.all(), Q(username=clean_identifier(typed).lower()), typed)


def _named(records: QuerySet[Any], exactly: Q, typed: str) -> list[int]:
    ids = records.values_list("pk", flat=True)
    if exact := list(ids.filter(exactly)):
        return exact
    found = list(ids.filter(matching(records.model, typed, ["search"]))[: MOST_MATCHES + 1])
    if len(found) > MOST_MATCHES:
        raise Invalid(gettext("More than %d match. Type more of the name.") % MOST_MATCHES)
    return found


def _subject(typed: str) -> Q:
    if not (parts := re.fullmatch(r"([a-z]+):([0-9]{1,18})", typed)):
        raise Invalid(gettext("Give its type and id, such as delivery:12."))
    return about(parts[1], int(parts[2]))


EXPORT_HEADER = [
    *(_("Entry"), _("When"), _("What"), _("Code"), _("Record"), _("Record type"), _("Record id")),
    *(_("Office"), _("Its owner then"), _("Who"), _("Role"), _("From office"), _("Why")),
    *(_("Before"), _("After"), _("Came in by"), _("Authorized as"), _("Capability"), _("Run")),
    *(_("Policy version"), _("Gate epoch")),
]


def _sheet(access: AccessContext, entries: QuerySet[Entry], order: Order) -> Sheet:
    return Sheet(EXPORT_HEADER, _rows(access, _batches(entries, Order("at", order.descending))))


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
