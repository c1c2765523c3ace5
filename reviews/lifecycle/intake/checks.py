"""Checks of an imported row's dates, reviews and staff."""

from datetime import date
from itertools import product

from django.utils.translation import gettext

from reviews.agreements.policy import Reviews
from reviews.agreements.rules import plausible_starts
from reviews.codes import LIVE, ReviewKind, Status
from workbench.authority.models import Office, OfficeGrant, Person
from workbench.authority.roles import CASE_OWNERS, Role
from workbench.imports.importer import BadCell, Values
from workbench.people.queries import people_by_username


def check_dates(values: Values, faults: dict[str, str], today: date) -> None:
    """Add to `faults` each of the row's dates that is in the future or before its start."""
    status, start, since = map(values.get, ("status", "start_date", "status_since"))
    not_before_start = ["per_diem_from"]
    if status in (Status.PENDING, Status.DECLINED):
        if start and start > plausible_starts(today)[1]:
            faults["start_date"] = gettext("%s is more than a year from today.") % start
    elif status:
        not_before_start += ("status_since", "paper_due", "renewal_due")
        if start and start > today:
            faults["start_date"] = gettext("%s is after today.") % start
        if since and since > today and since != start:
            faults["status_since"] = gettext("%s is after today.") % since
    if "start_date" in faults:
        return
    for column in not_before_start:
        if start and (day := values.get(column)) and day < start:
            faults[column] = gettext("%s is before the start date.") % day


def check_reviews(
    values: Values, faults: dict[str, str], dues: dict[str, date], section: Reviews
) -> None:
    """Add to `faults` each due date that the row's status or program needs or rules out."""
    status, program = values.get("status"), values.get("programme")
    if ReviewKind.PAPER in dues and program and not section.programmes[program].paper_months:
        faults["paper_due"] = gettext("%s has no paper reviews.") % program
    if status in LIVE and ReviewKind.RENEWAL not in dues:
        faults.setdefault("renewal_due", gettext("An active or suspended agreement needs one."))
    elif status and status not in LIVE:
        for kind in dues:
            faults[f"{kind}_due"] = gettext("An agreement that is %s has no open review.") % status


class Staff:
    """Finds the people that rows name, and checks their roles with one query for each office."""

    def __init__(self) -> None:
        self.people = people_by_username()
        self._roles: dict[int, set[tuple[int, str]]] = {}

    def owner(self, values: Values, office: Office | None) -> Person:
        """Return the row's caseworker, who must be able to own cases in its office."""
        person = self._person(values["caseworker"], "caseworker")
        if office and not self._holds(person, office, *CASE_OWNERS):
            raise BadCell(
                "caseworker",
                gettext("%(name)s is not a caseworker or supervisor for %(office)s.")
                % {"name": person.username, "office": office.code},
            )
        return person

    def let_in(self, values: Values, office: Office | None) -> list[Person]:
        """Return the people that the row's case is restricted to. One must be a supervisor."""
        people = [self._person(name, "restricted_to") for name in values["restricted_to"].split()]
        if people and office and not any(self._holds(p, office, Role.SUPERVISOR) for p in people):
            message = gettext("One of these must be a supervisor for %s.") % office.code
            raise BadCell("restricted_to", message)
        return people

    def _person(self, username: str, column: str) -> Person:
        if person := self.people.get(username):
            return person
        raise BadCell(column, gettext("Nobody has the username %s.") % username)

    def _holds(self, person: Person, office: Office, *roles: Role) -> bool:
        if office.pk not in self._roles:
            grants = OfficeGrant.objects.over(office, *CASE_OWNERS, include_disabled=True)
            self._roles[office.pk] = set(grants.values_list("user", "permission__codename"))
        return not self._roles[office.pk].isdisjoint(product([person.pk], roles))
