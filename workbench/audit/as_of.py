"""The end of a past day: what an agreement was then, and who held which role."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from django.db.models import Exists, Func, OuterRef, Q, QuerySet, TextField, Value
from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement, Interval
from reviews.codes import LIVE, ReviewKind
from reviews.payments.calculation.proration import in_force
from workbench.audit.journal import RECORD, WHO, checked, fact
from workbench.authority.access import AccessContext
from workbench.authority.actions import Matrix
from workbench.authority.models import Office, Person, PolicyVersion
from workbench.authority.policy import load
from workbench.authority.roles import RANK, Level, Role
from workbench.database.search import matching
from workbench.journal.models import Entry
from workbench.journal.queries import history
from workbench.lazy import StrOrPromise
from workbench.ui import downloads, formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs, asked_in, end_of
from workbench.ui.history.entries import DAMAGED
from workbench.ui.history.labels import FACTS, ROUTINE_EVENTS
from workbench.ui.history.queries import visible_entries
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.requests import Request

FACTS_SHOWN = (
    *("status", "status_since", "status_reason", "monthly_amount", "per_diem_from"),
    *("paper_due", "renewal_due", "programme", "caregiver", "owner", "office", "let_in"),
)
POWERS = {
    "review.approve": _("Approve reviews"),
    "agreement.amend": _("Amend"),
    "agreement.suspend": _("Suspend"),
    "agreement.terminate": _("End the agreement"),
    "agreement.reinstate": _("Reinstate"),
    "agreement.correct_status": _("Correct the status"),
    "payment.release": _("Release payments"),
    "adjustment.approve": _("Approve adjustments"),
}
LAST_ENTRIES = 20
# A grant's facts begin with its role and end with its office's id. A quote in a name is escaped.
OFFICE_MARKER = '"office_id":'
GRANT_COLUMNS = [
    replace(RECORD, heading=_("Person")),
    fact(_("Role"), lambda facts: Role(facts["after"]["role"]).label),
    fact(_("Office"), lambda facts: facts["after"]["office"]),
    Column(_("Since"), "at", formats.instant, sort="since", style="extra"),
    replace(WHO, heading=_("Given by"), style="extra"),
]


class FactComparison(NamedTuple):
    label: StrOrPromise
    then: StrOrPromise
    now: StrOrPromise  # Only if something entered since has changed it for that day.


def as_of(request: Request, pk: int) -> HttpResponseBase:
    access, inputs = request.access, Inputs(asked_in(request))
    agreement = Agreement.load(access, pk)
    day = inputs.day("on", _("At the end of"), default=access.today, latest=access.today)
    context: dict[str, Any] = {"agreement": agreement, "inputs": inputs, "day": day}
    if day:
        moment = end_of(day, access)
        entries = list(history("case", pk).filter(at__lt=moment))
        damaged = [entry for entry in entries if not entry.is_genuine]
        then = _as_recorded(
            agreement, [entry for entry in entries[::-1] if entry.is_genuine], moment
        )
        lines = _compare(then, _as_now_known(agreement, day, then), access)
        if "export" in inputs.asked:
            header = [_("Fact"), _("As recorded then"), _("As now known, if different")]
            lines += [FactComparison(DAMAGED, str(entry.pk), "") for entry in damaged]
            return downloads.sheet(request, f"as-of-{pk}-{day}", downloads.Sheet(header, lines))
        context |= {
            "lines": lines,
            "damaged": damaged,
            "is_revised": any(line.now for line in lines),
            "last_entries": [e for e in entries if e.action not in ROUTINE_EVENTS][:LAST_ENTRIES],
        }
        if then and access.covers(None, Role.AUDITOR):
            context |= _authority_context(then["office_id"], moment, access)
            context["was_restricted"] = bool(then.get("let_in"))
    return render(request, "audit/as_of.html", context)


def _as_recorded(
    agreement: Agreement, oldest_first: list[Entry], moment: datetime
) -> dict[str, Any]:
    """Return the last value that these entries gave each fact."""
    values: dict[str, Any] = {}
    due_dates, closed = set(), set()
    for entry in oldest_first:
        after = entry.facts.get("after", {})
        due_dates |= {after.get(name) for name in ("paper_due", "renewal_due", "due_on")}
        if entry.subject_type == "review" and entry.action != "review.submit":
            if "outcome" in after or entry.action == "review.supersede":
                closed.add(entry.subject_id)
        elif entry.subject_type in ("agreement", "case"):
            values |= after | after.get("stored", {})
            if "restricted_to" in after:
                values["let_in"] = [after["restricted_to"]]
        if entry.subject_type in ("agreement", "case", "review"):
            values |= {"owner": entry.facts.get("owner"), "office_id": entry.office_id}
    if not values:
        return {}
    # A review's opening has no entry of its own: the change that opened it names its date.
    unclosed = agreement.reviews.exclude(pk__in=closed).order_by("-pk")
    earliest = dict(unclosed.values_list("kind", "due_on")) if values.get("status") in LIVE else {}
    for kind in ReviewKind.values:
        due_on = earliest.get(kind)
        values[f"{kind}_due"] = due_on if due_on and str(due_on) in due_dates else None
    return values | {"office": str(_office_as_it_was(values["office_id"], moment))}


def _as_now_known(agreement: Agreement, day: date, then: dict[str, Any]) -> dict[str, Any]:
    """Return the facts for that day, with every backdated change and correction applied."""
    known: dict[str, Any] = {}
    statuses = [(each.starts_on, each) for each in agreement.intervals.order_by("pk")]
    if status := in_force(statuses, day):
        as_recorded = str(status.starts_on) == then.get("status_since")
        is_unchanged = as_recorded and status.status == then.get("status")
        known |= {
            "status": status.status,
            "status_since": status.starts_on if is_unchanged else _status_began(status, statuses),
            "status_reason": status.reason,
        }
    if terms := in_force([(t.starts_on, t) for t in agreement.terms.order_by("pk")], day):
        known["monthly_amount"] = terms.monthly_amount
    per_diems = filter(None, (agreement.per_diem_from, then.get("per_diem_from")))
    if any(str(begins) <= str(day) for begins in per_diems):
        known["per_diem_from"] = agreement.per_diem_from
    if then and (payee := agreement.payee_for(day.replace(day=1))).pk != then.get("caregiver_id"):
        known["caregiver"] = str(payee)
    return known


def _status_began(row: Interval, statuses: list[tuple[date, Interval]]) -> date:
    """Return when a status began. A correction continues one by writing it with a later date."""
    before = in_force(statuses, row.starts_on - timedelta(days=1))
    if row.is_correction and before and (before.status, before.reason) == (row.status, row.reason):
        return _status_began(before, statuses)
    return row.starts_on


def _compare(
    then: dict[str, Any], known: dict[str, Any], access: AccessContext
) -> list[FactComparison]:
    lines = []
    for name in FACTS_SHOWN:
        label, show, _is_technical = FACTS[name]
        was, now = (
            "" if value in (None, "") else str(show(value, access.policy))
            for value in (then.get(name), known.get(name, then.get(name)))
        )
        if was or now:
            lines.append(FactComparison(label, was, "" if now == was else now or _("None")))
    return lines


def _authority_context(office: int, moment: datetime, access: AccessContext) -> dict[str, Any]:
    """Return who held a role over the office, nearest first, and what the policy let them do."""
    earlier = Entry.objects.filter(at__lt=moment).order_by("-at", "-pk")
    # There is an undamaged one, since the caller has read the office from it.
    last = next(entry for skipped in count() if (entry := earlier[skipped]).is_genuine)
    number: int = last.facts["policy"]
    if last.action in ("policy.publish", "policy.upgrade") and last.subject_id:
        number = last.subject_id
    version = PolicyVersion.objects.get(pk=number)
    minimum_levels = load(version.pk, version.digest)[Matrix].floors
    over = _offices_over(office, moment)
    levels = dict(Office.objects.filter(pk__in=over).values_list("pk", "level"))
    with_powers = []
    grants = list(_grants_held(access, moment).filter(_held_at(over)))
    genuine = [each for each in grants if each.is_genuine]
    genuine.sort(key=lambda e: (over.index(e.facts["after"]["office_id"]), e.facts["subject"]))
    for grant in genuine:
        role, at = Role(grant.facts["after"]["role"]), grant.facts["after"]["office_id"]
        powers = [
            label
            for code, label in POWERS.items()
            if (lowest := minimum_levels.get(code, {}).get(role))
            and RANK[levels[at]] >= RANK[lowest]
        ]
        if powers:
            with_powers.append((grant, role.label, powers))
    return {
        "holders": with_powers,
        "damaged_grants": [each for each in grants if not each.is_genuine],
        "version": version,
        "office": office,
    }


def _grants_held(access: AccessContext, moment: datetime) -> QuerySet[Entry]:
    """Return the entries that gave the grants which were usable just before that moment."""
    earlier = Entry.objects.filter(at__lt=moment)
    theirs = earlier.filter(subject_id=OuterRef("subject_id"))
    later = theirs.filter(pk__gt=OuterRef("pk"))
    revoked = later.filter(action="grant.revoke").alias(**_role_and_office("before"))
    disabled = theirs.filter(
        Q(action="person.disable") | Q(action="person.add", detail__contains='"enabled":false'),
        ~Exists(later.filter(action="person.enable")),
    )
    given = visible_entries(access) & earlier.filter(action="grant.add")
    return given.alias(**_role_and_office("after")).filter(
        ~Exists(revoked.filter(Q(role=OuterRef("role"), held_at=OuterRef("held_at")))),
        ~Exists(disabled),
    )


def _held_at(offices: list[int]) -> Q:
    return Q(held_at__in=[str(pk) for pk in offices])


def _offices_over(office: int, moment: datetime) -> list[int]:
    """Return the office, and then those that were above it at that moment."""
    chain: list[int] = []
    above: int | None = office
    while above is not None and above not in chain:
        chain.append(above)
        above = _office_as_it_was(above, moment).parent_id
    return chain


def _office_as_it_was(pk: int, moment: datetime) -> Office:
    """Return the office with every later rename and move undone."""
    office = Office.objects.get(pk=pk)
    since = Entry.objects.filter(subject_type="office", subject_id=pk, at__gte=moment)
    for entry in since.order_by("-pk"):
        was = entry.facts.get("before", {})
        office.name = was.get("full_name", office.name)
        office.parent_id = was.get("parent_id", office.parent_id)
    return office


def holders(request: Request) -> HttpResponseBase:
    access, inputs = request.access, Inputs(asked_in(request))
    people = inputs.read("q", _("Person"), _matching_people, type="search")
    today = access.today
    day = inputs.day("on", _("At the end of"), default=today, latest=today) or today
    moment = end_of(day, access)
    offices = Office.visible_to(access).filter(level=Level.STATE).values_list("pk", "label")
    listing = Listing(
        name="authority",
        title=_("Past roles"),
        route="entry",
        columns=GRANT_COLUMNS,
        sort="-since",
        tabs={
            "all": Tab(
                _("Roles"), Q(), _("There are no roles that you may see."), annotations=checked
            )
        },
        topics="person",
        filters=[
            Filter.on("role", _("Role"), _("All roles"), dict(Role.choices)),
            Filter(
                "office",
                _("Office covered"),
                _("All offices"),
                {str(pk): name for pk, name in offices} | {**office_filter(access, "").choices},
                lambda value: _held_at(_offices_over(int(value), moment)),
            ),
        ],
        inputs=inputs,
        template="audit/list.html",
        context={
            "question": _("Who had which role at the end of a day. Disabled accounts are left out.")
        },
    )
    return list_page(request, listing, _grants_held(access, moment).filter(people or Q()))


def _matching_people(typed: str) -> Q:
    return Q(subject_id__in=Person.objects.filter(matching(Person, typed, ["search"])).values("pk"))


def _role_and_office(side: str) -> dict[str, Func]:
    return {
        "role": _text_between(f'"{side}":{{"role":"', '"'),
        "held_at": _text_between(OFFICE_MARKER, "}"),
    }


def _text_between(start: str, end: str) -> Func:
    """Return the text between two markers in an entry's facts.

    A cast to JSON would be slower, and would fail the whole query on one damaged entry.
    """
    split = partial(Func, function="split_part", output_field=TextField())
    return split(split("detail", Value(start), 2), Value(end), 1)
