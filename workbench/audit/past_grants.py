"""Who held which role at a past moment, read from the journal's entries about grants."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from django.db.models import Exists, Func, OuterRef, Q, QuerySet, TextField, Value
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _

from workbench.audit.columns import RECORD, WHO, checked, fact
from workbench.authority.access import AccessContext
from workbench.authority.models import Office, Person
from workbench.authority.roles import Level, Role
from workbench.database.search import matching
from workbench.journal.models import Entry
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs, asked_in, end_of
from workbench.ui.history.queries import visible_entries
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.requests import Request

# A grant's facts begin with its role and end with its office's id. A quote in a name is escaped.
OFFICE_MARKER = '"office_id":'
COLUMNS = [
    replace(RECORD, heading=_("Person")),
    fact(_("Role"), lambda facts: Role(facts["after"]["role"]).label),
    fact(_("Office"), lambda facts: facts["after"]["office"]),
    Column(_("Since"), "at", formats.instant, sort="since", style="extra"),
    replace(WHO, heading=_("Given by"), style="extra"),
]


def grants_held(access: AccessContext, moment: datetime) -> QuerySet[Entry]:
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


def held_at(offices: list[int]) -> Q:
    return Q(held_at__in=[str(pk) for pk in offices])


def offices_over(office: int, moment: datetime) -> list[int]:
    """Return the office, and then those that were above it at that moment."""
    chain: list[int] = []
    above: int | None = office
    while above is not None and above not in chain:
        chain.append(above)
        above = office_as_it_was(above, moment).parent_id
    return chain


def office_as_it_was(pk: int, moment: datetime) -> Office:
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
        title=_("Who held authority"),
        route="entry",
        columns=COLUMNS,
        sort="-since",
        tabs={"all": Tab(_("Grants"), Q(), _("You may see no grants."), annotations=checked)},
        topics="person",
        filters=[
            Filter.on("role", _("Role"), _("All roles"), dict(Role.choices)),
            Filter(
                "office",
                _("Authority over"),
                _("Over any office"),
                {str(pk): name for pk, name in offices} | {**office_filter(access, "").choices},
                lambda value: held_at(offices_over(int(value), moment)),
            ),
        ],
        inputs=inputs,
        template="audit/list.html",
        context={"question": _("The grants that were in force on a day, for enabled accounts.")},
    )
    return list_page(request, listing, grants_held(access, moment).filter(people or Q()))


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
