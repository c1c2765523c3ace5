from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from django.core.validators import validate_email
from django.db.models import QuerySet, Value
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.contact import Contact
from workbench.authority.models import Office, OfficeGrant, Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.imports.importer import (
    BadCell,
    Importer,
    Values,
    read_choice,
    require_unchanged,
    validate_cell,
)
from workbench.people import queries, rules, store
from workbench.tables import MAX_ROWS, Column, ColumnKind, TableRow
from workbench.tables.identifiers import ByIdentifier, clean_email, clean_identifier, email_key


def office_named(values: Values, column: str, offices: ByIdentifier[Office]) -> Office:
    if office := offices.get(values[column]):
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
        Column("level", ColumnKind.CODE, required=True),
        Column("parent", max_length=30),
        Column("phone", max_length=40),
        Column("mailing_address", multiline=True),
        Column("hours", max_length=120),
    ]

    def look_up(self, rows: Sequence[TableRow]) -> None:
        self.offices = queries.offices_by_code()
        self.seen: set[str] = set()
        self.contacts: dict[str, Values] = {}  # What the file adds to each office, by its code.
        self.state = next((o for o in self.offices.values() if o.level == Level.STATE), None)
        for _number, values, _problems in rows:
            with suppress(BadCell):  # `read` reports it, in its own row.
                values["level"] = read_choice(values, "level", Level.values)
            if not self.offices.get(values["code"]):
                code = clean_identifier(values["code"])
                self.offices.add(
                    code, Office(code=code, name=values["name"], level=values["level"])
                )

    def read(self, values: Values) -> Office | None:
        level = self.attempt(read_choice, values, "level", Level.values)
        parent = self.attempt(self._parent, values, level)
        self.attempt(validate_cell, values, "code", rules.clean_office_code)
        self.attempt(validate_cell, values, "phone", rules.check_phone)
        if self.faults:
            return None
        office = office_named(values, "code", self.offices)
        added = self.contacts.setdefault(office.code, {})
        given = {name: values[name] for name in Contact._fields if values[name]}
        if office.pk or office.code in self.seen:
            known = {"name": office.name, "level": office.level, "parent": office.parent}
            # A blank cell says nothing, and a detail that the office lacks is filled in.
            known |= {name: value for name in given if (value := getattr(office, name))} | added
            row = values | {"parent": parent} | added | given
            require_unchanged(known, row, office.code, is_stored=bool(office.pk))
            added |= {name: given[name] for name in given if name not in known}
            if not added or office.code in self.seen:
                return None
            self.seen.add(office.code)
            return office
        added |= given
        self.attempt(check_unclosed, values, "parent", parent)
        if level == Level.STATE and self.state:
            raise BadCell("level", gettext("%s is already the state office.") % self.state.code)
        self.state = office if level == Level.STATE else self.state
        self.seen.add(office.code)
        office.parent = parent
        return office

    def _parent(self, values: Values, level: str | None) -> Office | None:
        parent = office_named(values, "parent", self.offices) if values["parent"] else None
        if level == Level.STATE and parent:
            raise BadCell("parent", gettext("The state office has no parent."))
        if level and level != Level.STATE and not parent:
            raise BadCell("parent", gettext("Only the state office has no parent."))
        if level and parent:
            validate_cell(values, "parent", lambda _code: rules.check_parent(level, parent))
        return parent

    def store(self, offices: Sequence[Office], *, proof: Proof) -> None:
        store.add_offices([office for office in offices if not office.pk], proof=proof)
        for office in offices:
            if details := self.contacts[office.code]:
                store.set_contact(office, details, proof=proof)

    @classmethod
    def export(cls, access: AccessContext) -> Iterable[Sequence[object]]:
        offices = Office.visible_to(access).order_by("pk")
        return offices.values_list("code", "name", "level", "parent__code", *Contact._fields)


class Staff(Importer[store.NewGrant]):
    code = "import.staff"
    kind = "staff"
    label = _("Staff")
    done = _("Staff imported")
    exclusive = True
    columns = [
        Column("username", ColumnKind.CODE, required=True, max_length=rules.MAX_USERNAME_LENGTH),
        Column("name", required=True),
        Column("email", required=True, max_length=254),
        Column("role", ColumnKind.CODE, required=True),
        Column("office", required=True),
        Column("enabled", ColumnKind.YES_NO),
        Column("reinstate", ColumnKind.YES_NO),
    ]

    def begin(self) -> None:
        self.offices = queries.offices_by_code()
        self.people = queries.people_by_username()
        self.emails = queries.people_by_email()
        self.added: set[str] = set()
        self.revoked = queries.revoked_grants()
        self.held = set(
            OfficeGrant.objects.values_list(
                "user__username", "permission__codename", "content_object"
            )
        )

    def read(self, values: Values) -> store.NewGrant | None:
        self.attempt(validate_cell, values, "username", rules.clean_username)
        if "email" in values:
            values["email"] = clean_email(values["email"])
        self.attempt(validate_cell, values, "email", validate_email)
        role = self.attempt(read_choice, values, "role", Role.values)
        office = self.attempt(office_named, values, "office", self.offices)
        if role and office:
            self.attempt(
                validate_cell, values, "office", lambda _code: rules.check_role_at(role, office)
            )
        person = self.attempt(self._person, values)
        if not (person and role and office) or (person.username, role, office.pk) in self.held:
            return None
        self.attempt(check_unclosed, values, "office", office)
        self.attempt(self._check_enabled, values, person)
        if person == self.access.actor.person:
            raise BadCell("role", gettext("Only another administrator can change your roles."))
        if (person.pk, role, office.pk) in self.revoked and not values["reinstate"]:
            message = gettext(
                "This role was taken away from them. Delete the row, or put yes in a column named"
                " reinstate."
            )
            raise BadCell("role", message)
        self.held.add((person.username, role, office.pk))
        return store.NewGrant(person, Role(role), office)

    def _person(self, values: Values) -> Person:
        """Return the row's account, new or known, and check that the row agrees with it."""
        username = values["username"]
        if not (person := self.people.get(username)):
            person = Person(
                username=rules.clean_username(username),
                name=values["name"],
                email=values["email"],
                is_active=values.get("enabled") is not False,
            )
            check_email = partial(rules.check_new_email, accounts=self.emails)
            self.attempt(validate_cell, values, "email", check_email)
            self.people.add(person.username, person)
            self.emails.setdefault(email_key(person.email), person)
            self.added.add(person.username)
        known: Values = {"name": person.name}
        if email_key(person.email) != email_key(values.get("email", person.email)):
            known["email"] = person.email
        if values.get("enabled") is not None:
            known["enabled"] = person.is_active
        is_stored = person.username not in self.added
        self.attempt(partial(require_unchanged, known, is_stored=is_stored), values, username)
        return person

    def _check_enabled(self, values: Values, person: Person) -> None:
        """An account that this file adds as disabled keeps its roles, since it may own cases."""
        if person.username not in self.added:
            try:
                rules.require_enabled(person)
            except Conflict as refusal:
                raise BadCell("role", str(refusal)) from refusal

    def store(self, grants: Sequence[store.NewGrant], *, proof: Proof) -> None:
        new = {each.person.username: each.person for each in grants if each.person.pk is None}
        store.add_people(list(new.values()), proof=proof)
        store.grant(grants, proof=proof)

    @classmethod
    def export(cls, access: AccessContext) -> Iterable[Sequence[object]]:
        people = Person.visible_to(access)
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
