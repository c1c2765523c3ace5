from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from django.core.validators import validate_email
from django.db.models import QuerySet, Value
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.models import Office, OfficeGrant, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import RANK, Level, Role
from workbench.authority.standing import Standing
from workbench.imports.importer import BadCell, Importer, Values, one_of, passes, same_as
from workbench.people import store
from workbench.people.offices.queries import code_key, offices_by_code
from workbench.people.offices.store import add_offices
from workbench.people.queries import revoked_grants
from workbench.people.usernames import MOST_LETTERS, check_username
from workbench.tables import MAX_ROWS, Column, Kind, Row


def office_named(values: Values, column: str, offices: dict[str, Office]) -> Office:
    if office := offices.get(code_key(values[column])):
        return office
    raise BadCell(column, gettext("There is no office with the code %s.") % values[column])


def check_unclosed(values: Values, column: str, office: Office | None) -> None:
    if office and office.is_closed:
        raise BadCell(column, gettext("%s is closed.") % office.code)


class Offices(Importer[Office]):
    code = "import.offices"
    kind = "offices"
    label = _("Offices")
    done = _("Offices imported")
    exclusive = is_interlinked = True
    batch_size = MAX_ROWS  # A parent may come below its children.
    columns = [
        Column("code", required=True, max_length=30),
        Column("name", required=True),
        Column("level", Kind.CODE, required=True),
        Column("parent", max_length=30),
    ]

    def look_up(self, rows: Sequence[Row]) -> None:
        self.offices = offices_by_code()
        self.seen: set[str] = set()
        self.state = next((o for o in self.offices.values() if o.level == Level.STATE), None)
        for _number, values, _problems in rows:
            with suppress(BadCell):  # `read` reports it, in its own row.
                values["level"] = one_of(values, "level", Level.values)
            office = Office(code=values["code"], name=values["name"], level=values["level"])
            self.offices.setdefault(code_key(office.code), office)

    def read(self, values: Values) -> Office | None:
        level = self.attempt(one_of, values, "level", Level.values)
        parent = self.attempt(self._parent, values, level)
        if self.faults:
            return None
        office = self.offices[code_key(values["code"])]
        if office.pk or code_key(office.code) in self.seen:
            known = {"name": office.name, "level": office.level, "parent": office.parent}
            same_as(known, {**values, "parent": parent}, office.code)
            return None
        self.attempt(check_unclosed, values, "parent", parent)
        if level == Level.STATE and self.state:
            raise BadCell("level", gettext("%s is already the state office.") % self.state.code)
        self.state = office if level == Level.STATE else self.state
        self.seen.add(code_key(office.code))
        office.parent = parent
        return office

    def _parent(self, values: Values, level: str | None) -> Office | None:
        parent = office_named(values, "parent", self.offices) if values["parent"] else None
        if level == Level.STATE and parent:
            raise BadCell("parent", gettext("The state office has no parent."))
        if level and level != Level.STATE and not parent:
            raise BadCell("parent", gettext("Only the state office has no parent."))
        if level and parent and RANK.get(parent.level, len(RANK)) <= RANK[level]:
            raise BadCell("parent", gettext("A parent must be at a higher level than its office."))
        return parent

    def store(self, offices: Sequence[Office], *, proof: Proof) -> None:
        add_offices(offices, proof=proof)

    @classmethod
    def export(cls, standing: Standing) -> Iterable[Sequence[object]]:
        offices = Office.visible_to(standing).order_by("pk")
        return offices.values_list("code", "name", "level", "parent__code")


class Staff(Importer[store.NewGrant]):
    code = "import.staff"
    kind = "staff"
    label = _("Staff")
    done = _("Staff imported")
    exclusive = True
    columns = [
        Column("username", Kind.CODE, required=True, max_length=MOST_LETTERS),
        Column("name", required=True),
        Column("email", required=True, max_length=254),
        Column("role", Kind.CODE, required=True),
        Column("office", required=True),
        Column("enabled", Kind.YES_NO),
        Column("reinstate", Kind.YES_NO),
    ]

    def begin(self) -> None:
        self.offices = offices_by_code()
        self.people = {person.username: person for person in Person.objects.all()}
        self.revoked = revoked_grants()
        self.held = set(
            OfficeGrant.objects.values_list(
                "user__username", "permission__codename", "content_object"
            )
        )

    def read(self, values: Values) -> store.NewGrant | None:
        self.attempt(passes, values, "username", check_username)
        self.attempt(passes, values, "email", validate_email)
        role = self.attempt(_role, values)
        office = self.attempt(office_named, values, "office", self.offices)
        if role == Role.ADMINISTRATOR and office and office.level != Level.STATE:
            self.faults["office"] = gettext("An administrator belongs to the state office.")
        person = self.attempt(self._person, values)
        if not (person and role and office) or (person.username, role, office.pk) in self.held:
            return None
        self.attempt(check_unclosed, values, "office", office)
        if person == self.standing.actor.person:
            raise BadCell("role", gettext("Only another administrator can change your grants."))
        if (person.pk, role, office.pk) in self.revoked and not values["reinstate"]:
            message = gettext(
                "This grant was revoked. Delete the row, or put yes in a column named reinstate."
            )
            raise BadCell("role", message)
        self.held.add((person.username, role, office.pk))
        return store.NewGrant(person, role, office)

    def _person(self, values: Values) -> Person:
        """Return the row's account, new or known, and check that the row agrees with it."""
        username = values["username"]
        if username not in self.people:
            self.people[username] = Person(
                username=username,
                name=values["name"],
                email=values["email"],
                is_active=values.get("enabled") is not False,
            )
        person = self.people[username]
        known: Values = {"name": person.name, "email": person.email}
        if values.get("enabled") is not None:
            known["enabled"] = person.is_active
        self.attempt(partial(same_as, known), values, username)
        return person

    def store(self, grants: Sequence[store.NewGrant], *, proof: Proof) -> None:
        new = {each.person.username: each.person for each in grants if each.person.pk is None}
        store.add_people(list(new.values()), proof=proof)
        store.grant(grants, proof=proof)

    @classmethod
    def export(cls, standing: Standing) -> Iterable[Sequence[object]]:
        people = Person.visible_to(standing)
        grants: QuerySet[Any] = OfficeGrant.objects.filter(user__in=people).order_by("pk")
        return grants.values_list(
            "user__username",
            "user__name",
            "user__email",
            "permission__codename",
            "content_object__code",
            "user__is_active",
            Value(""),
        ).iterator()


def _role(values: Values) -> Role:
    return Role(one_of(values, "role", Role.values))
