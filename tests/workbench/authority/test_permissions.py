"""`has_perm` gives the same answers as the filters that pages and actions use."""

import re
from pathlib import Path
from random import Random

import pytest
from django.contrib.auth.models import AnonymousUser, Group, Permission
from django.db import connection
from guardian.models import GroupObjectPermission, UserObjectPermission
from guardian.shortcuts import assign_perm, remove_perm

from tests.support import cast, make
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.models import Case, Office, OfficeGrant, Person
from workbench.authority.roles import CASE_READERS, Level, Role
from workbench.demo.acting import act

pytestmark = pytest.mark.usefixtures("agency")

ROOT = Path(__file__).parents[3]
UNGUARDED_TABLES = re.compile(r"guardian_\w+|auth_group\w*")


def office(code):
    return Office.objects.get(code=code)


def who_has(permission, record):
    return {each.username for each in Person.objects.all() if each.has_perm(permission, record)}


def test_a_role_is_held_over_every_office_below_its_own():
    assert who_has("supervisor", office("ALDER")) == cast.SUPERVISORS
    assert who_has("authority.supervisor", office("R-N")) == cast.REGIONAL_SUPERVISORS
    assert who_has("reviews.supervisor", office("R-N")) == set()


def test_all_of_a_persons_roles_over_an_office_can_be_asked_for():
    dual, both = cast.person("dual"), ["supervisor", "authority.auditor"]
    assert dual.get_all_permissions(office("CEDAR")) == {"supervisor", "auditor"}
    assert dual.has_perms(both, office("CEDAR"))
    assert not dual.has_perms(both, office("ALDER"))


def test_nothing_is_permitted_without_an_office_or_a_case_or_to_a_visitor():
    agreement, lead = make.agreement(), cast.person("state.lead")
    assert lead.has_perm("view_case", agreement.case)
    assert not lead.has_perm("view_case", agreement)
    assert not lead.has_perm("authority.view_case")
    assert lead.get_all_permissions() == set()
    assert not AnonymousUser().has_perm("view_case", agreement.case)


def test_a_restricted_case_is_for_those_let_in_and_state_auditors():
    agreement = make.agreement()
    assert who_has("view_case", agreement.case) == cast.READERS
    act(cast.person("supervisor"), "agreement.restrict", agreement, people=[], note="A neighbor")
    assert who_has("view_case", agreement.case) == {"supervisor", "caseworker"} | cast.AUDITORS


@pytest.mark.parametrize("code", ["grant.revoke", "person.disable"])
def test_a_person_loaded_earlier_loses_access_at_once(code):
    regional, case = cast.person("regional"), make.agreement().case
    assert regional.has_perm("supervisor", case.office)
    assert regional.has_perm("view_case", case)

    grant = OfficeGrant.objects.get(user=regional)
    act(cast.person("admin"), code, regional, grant=grant.pk, reason="Left")

    assert not regional.has_perm("supervisor", case.office)
    assert not regional.has_perm("view_case", case)


class RandomAgency:
    """Random offices, people, grants and cases, with its own plain record of who may do what."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.parents = [office("STATE")]
        self.parents += [self.add_office(Level.REGIONAL, n) for n in range(seed % 3 + 1)]
        self.counties = [self.add_office(Level.COUNTY, n) for n in range(4)]
        self.offices = self.parents + self.counties
        self.people = [Person.objects.create(username=f"p{n}", name="P") for n in range(4)]
        self.cases = [
            Case.objects.create(reference=f"C-{n}", subject="C", office=at, owner=self.people[0])
            for n, at in enumerate(self.random.choices(self.offices, k=6))
        ]
        self.parent_of = {each: each.parent for each in self.offices}
        self.grants, self.restricted, self.disabled = set(), set(), set()

    def add_office(self, level, number):
        parent = self.random.choice(self.parents if level == Level.COUNTY else self.parents[:1])
        return Office.objects.create(code=f"{level}{number}", name="O", level=level, parent=parent)

    def change(self):
        """Change the database and leave the loaded records as they were, so that they go stale."""
        choose, kind = self.random.choice, self.random.random()
        person, case, county = choose(self.people), choose(self.cases), choose(self.counties)
        if kind < 0.35:
            self.give(choose(list(Role)), person, choose(self.offices))
        elif kind < 0.55:
            self.give("view_case", person, case)
        elif kind < 0.68 and self.grants:
            grant = choose(sorted(self.grants, key=lambda g: (g[0], g[1].pk, g[2].pk)))
            remove_perm(*grant)
            self.grants.remove(grant)
        elif kind < 0.85:
            self.restricted ^= {case}
            Case.objects.filter(pk=case.pk).update(restricted=case in self.restricted)
        elif kind < 0.95:
            self.parent_of[county] = choose(self.parents)
            Office.objects.filter(pk=county.pk).update(parent=self.parent_of[county])
        else:
            self.disabled ^= {person}
            Person.objects.filter(pk=person.pk).update(is_active=person not in self.disabled)

    def give(self, *grant):
        assign_perm(*grant)
        self.grants.add(grant)

    def roles(self, person, at):
        if at is None or person in self.disabled:
            return set()
        here = {role for role in Role if (role, person, at) in self.grants}
        return here | self.roles(person, self.parent_of[at])

    def sees(self, person, case):
        is_let_in = case not in self.restricted or ("view_case", person, case) in self.grants
        is_reader = not self.roles(person, case.office).isdisjoint(CASE_READERS)
        return Role.AUDITOR in self.roles(person, self.parents[0]) or (is_reader and is_let_in)


@pytest.mark.parametrize("seed", range(6))
def test_permissions_agree_with_the_filters_in_any_agency(seed):
    with make.past_the_guards():
        agency = RandomAgency(seed)
    answers = set()
    for _round in range(3):
        with make.past_the_guards():
            for _change in range(20):
                agency.change()
        for person in agency.people:
            access = AccessContext.of(Actor.of(person))
            for at in agency.offices:
                covered = {role for role in Role if access.covers(at.pk, role)}
                assert person.get_all_permissions(at) == covered == agency.roles(person, at)
            visible = set(Case.visible_to(access))
            for case in agency.cases:
                answer = person.has_perm("view_case", case)
                assert answer == (case in visible) == agency.sees(person, case)
                assert answer == access.sees(case.office_id, _if_restricted(agency, case))
                answers.add(answer)
    assert answers == {True, False}


def _if_restricted(agency, case):
    return case.pk if case in agency.restricted else None


def test_the_tables_without_a_guard_are_never_read():
    agreement, outsider = make.agreement(), cast.person("outsider")
    case, group = agreement.case, Group.objects.create(name="Everyone")
    for codename, record in (("supervisor", case.office), ("view_case", case)):
        planted = {
            "permission": Permission.objects.get(codename=codename),
            "content_object": record,
        }
        UserObjectPermission.objects.create(user=outsider, **planted)
        GroupObjectPermission.objects.create(group=group, **planted)
        group.permissions.add(planted["permission"])

    executed = []

    def note(execute, sql, *others):
        executed.append(sql)
        return execute(sql, *others)

    with connection.execute_wrapper(note):
        assert outsider.get_all_permissions(case.office) == set()
        assert not outsider.has_perm("view_case", case)
        admin, supervisor = cast.person("admin"), cast.person("supervisor")
        act(admin, "grant.add", outsider, role="finance", office=case.office_id, reason="Cover")
        assert outsider.has_perm("view_case", case)
        grant = OfficeGrant.objects.get(user=outsider, content_object=case.office)
        act(admin, "grant.revoke", outsider, grant=grant.pk, reason="Done")
        act(supervisor, "agreement.restrict", agreement, people=[], note="A neighbor")
        act(supervisor, "agreement.lift_restriction", agreement, note="Moved away")
        make.agreement(restricted_to="supervisor caseworker")

    statements = " ".join(executed)
    assert "authority_casegrant" in statements
    assert UNGUARDED_TABLES.findall(statements) == []


def test_the_source_uses_nothing_that_reads_those_tables():
    packages = ("workbench", "deliveries", "reviews", "cutover")
    source = "".join(path.read_text() for each in packages for path in (ROOT / each).rglob("*.py"))
    imported = re.findall(r"(?:from|import) guardian\S*(?: import (.+))?", source)
    assert {name for names in imported for name in names.split(", ")} == {
        *("assign_perm", "remove_perm", "check_user_support", "ObjectPermissionBackend"),
        *("UserObjectPermissionBase", "UserObjectPermissionManager"),
    }
    assert UNGUARDED_TABLES.findall(source) == []
    assert not hasattr(Person, "groups")
