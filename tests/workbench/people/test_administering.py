import re
from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support import cast, make
from tests.support.answers import DONE, PAUSED, STALE, answer
from tests.support.desk import Desk, action_url, records_in, text
from tests.support.races import at_once
from tests.support.sweep import office
from workbench.authority.models import Capability, Person
from workbench.authority.roles import Role
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options
from workbench.journal.models import Entry
from workbench.people.queries import grants_of, state_holders

NEW = "a different long password"
WHY = {"reason": "Agreed"}

pytestmark = pytest.mark.usefixtures("agency")


def starter(**changes):
    details = {"name": "New Starter", "username": "New", "email": "new@example.org"}
    return details | {"role": "caseworker", "office": office("ALDER").pk} | changes


def link_in(page):
    found = re.search(r"/accounts/invitation/\w+/", page)
    return found and found[0]


def link_for(username, by="admin"):
    return link_in(Desk(by).do("account.invite", cast.person(username), **WHY))


def accept(link, client=None):
    return (client or Client()).post(link, {"password": NEW, "again": NEW})


def revoke(username, by="admin"):
    person = cast.person(username)
    return Desk(by).do("grant.revoke", person, grant=grants_of(person)[0].pk, **WHY)


def listed(query, by="admin"):
    found = Person.objects.filter(pk__in=records_in(Desk(by).get(f"/people/?{query}")))
    return set(found.values_list("username", flat=True))


def test_someone_is_added_invited_and_signs_in_to_their_offices_work():
    review, admin = make.review(), Desk("admin")
    assert "Caseworker, Alder County" in admin.do("person.add", **starter())
    assert "1 person to invite" in admin.read("/")
    assert listed("tab=new") == {"new"}

    link = link_in(admin.do("account.invite", cast.person("new")))
    assert (listed("tab=new"), listed("tab=invited")) == (set(), {"new"})
    assert accept(link).status_code == 302

    browser = Client()
    browser.post("/accounts/login/", {"login": "new", "password": NEW})
    assert browser.get(review.get_absolute_url()).status_code == 200
    assert listed("tab=invited") == set()


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"username": "ＡＤＭＩＮ"}, "Admin has this username"),  # noqa: RUF001
        ({"username": "two words"}, "no spaces"),
        ({"email": "Admin@example.org"}, "The account admin has this email"),
        ({"name": "New\x07"}, "control character"),
        ({"role": "administrator"}, "belongs to the state office"),
    ],
)
def test_a_faulty_person_is_not_added_and_the_form_can_be_mended(change, told):
    form = Desk("admin").open("person.add")
    refused = form.send(**starter(**change))
    assert answer(refused) == (422, "invalid")
    assert told in text(refused)
    assert answer(form.send(**starter())) == DONE


def test_two_who_add_one_username_at_once_make_one_account():
    forms = [Desk(name).open("person.add") for name in ("admin", "admin2")]
    sent = at_once(*(partial(form.send, **starter()) for form in forms))
    assert sorted(each.status_code for each in sent) == [302, 422]


def test_a_link_is_shown_once_to_its_maker_and_is_stored_nowhere():
    admin, person = Desk("admin"), cast.person("caseworker")
    form = admin.open("account.invite", person)
    page, second_click = form.send(**WHY).url, form.send(**WHY).url

    assert page == second_click
    assert not link_in(Desk("admin2").read(page))
    assert not link_in(Desk("admin").read(page))
    token = link_in(admin.read(page)).split("/")[-2]
    assert not link_in(admin.read(page))
    stored = [Capability.objects.values(), Entry.objects.values(), Person.objects.values()]
    assert token not in str([*map(list, stored), dict(admin.client.session)])


def test_replacing_a_password_needs_a_reason():
    form = Desk("admin").open("account.invite", cast.person("caseworker"))
    assert answer(form.send()) == (422, "invalid")
    assert answer(form.send(**WHY)) == DONE


def test_taking_an_account_over_shows_to_its_owner_other_administrators_and_the_journal():
    admin, owner = Desk("admin"), Desk("supervisor")
    admin.do("person.edit", owner.person, name="Supervisor", email="mine@example.org", **WHY)
    assert "supervisor@example.org" in owner.read("/")
    link = link_for("supervisor")

    assert accept(link, admin.client).status_code == 403
    assert accept(link).status_code == 302

    assert owner.get("/").status_code == 302
    assert "Password link made" in Desk("supervisor").read("/")
    assert "Supervisor Password link made Admin" in Desk("admin2").read("/")
    assert Entry.objects.filter(action="account.accept").latest("pk").facts["after"] == {
        "link_from": "Admin"
    }
    with time_machine.travel(timezone.now() + timedelta(days=31)):
        assert "changes to your account" not in Desk("supervisor").read("/")


@pytest.mark.parametrize("code", ["grant.revoke", "person.disable"])
def test_the_links_of_an_administrator_who_loses_access_stop_working(code):
    theirs, others = link_for("supervisor"), link_for("finance", by="admin2")
    leaver = cast.person("admin")
    Desk("admin2").do(code, leaver, grant=grants_of(leaver).get().pk, **WHY)
    assert (accept(theirs).status_code, accept(others).status_code) == (404, 302)


@pytest.mark.parametrize("code", ["grant.add", "grant.release", "person.edit", "account.invite"])
def test_an_administrator_cannot_change_their_own_account(code):
    desk = Desk("admin")
    assert desk.get(action_url(code, cast.person("admin2"))).status_code == 200
    assert desk.get(action_url(code, desk.person)).status_code == 403


@pytest.mark.parametrize("code", ["grant.revoke", "person.disable"])
def test_the_last_administrator_stays_even_where_the_policy_lets_others_remove_them(code):
    make.change_policy((f'"{code}" = {{', f'"{code}" = {{ auditor = "state",'))
    first, last = cast.person("admin"), cast.person("admin2")
    form = Desk("auditor").open(code, last)
    Desk("auditor").do(code, first, grant=grants_of(first).get().pk, **WHY)

    refused = form.send(grant=grants_of(last).get().pk, **WHY)

    assert answer(refused) == (409, "conflict")
    assert "last administrator" in text(refused)
    assert list(state_holders(Role.ADMINISTRATOR)) == [last]
    assert "Appoint a second administrator" in Desk("admin2").read("/")


def test_a_role_applies_at_once_and_cannot_be_given_twice():
    agreement, desk = make.agreement(), Desk("outsider")
    role = {"role": "auditor", "office": office("R-N").pk, **WHY}
    earlier = Desk("admin2").open("grant.add", desk.person)
    assert desk.get(agreement).status_code == 404

    Desk("admin").do("grant.add", desk.person, **role)

    assert desk.get(agreement).status_code == 200
    assert answer(earlier.send(**role)) == STALE
    assert "already hold" in text(Desk("admin").open("grant.add", desk.person).send(**role))


def test_a_pause_admits_the_release_role_and_no_other():
    admin, person = Desk("admin"), cast.person("supervisor")
    other = admin.open("grant.add", person)
    make.pause()

    assert answer(other.send(role="finance", office=office("STATE").pk, **WHY)) == PAUSED
    assert action_url("grant.release", person) in admin.get(person).text
    admin.do("grant.release", person, **WHY)
    assert person in state_holders(Role.RELEASE)


def test_enabling_an_account_gives_back_its_roles_and_cases_but_not_its_sessions():
    agreement, before, admin = make.agreement(), Desk("caseworker"), Desk("admin")
    admin.do("person.disable", before.person, **WHY)
    admin.do("person.enable", before.person, **WHY)

    assert before.get(agreement).status_code == 302
    assert Desk("caseworker").get(agreement).status_code == 200
    assert records_in(Desk("supervisor").get("/agreements/?tab=unassigned")) == []


@pytest.mark.parametrize("code", ["grant.revoke", "person.disable"])
def test_cases_left_behind_are_counted_for_administrators_and_listed_for_supervisors(code):
    left = [make.agreement(), make.agreement(status="pending", renewal_due="")]
    make.agreement(status="terminated", renewal_due="")
    make.agreement(caseworker="caseworker2")
    admin, supervisor, leaver = Desk("admin"), Desk("supervisor"), cast.person("caseworker")
    assert "Alder County2" in text(admin.open(code, leaver).page)

    page = admin.do(code, leaver, grant=grants_of(leaver).get().pk, **WHY)

    assert "need a new caseworker" in page
    assert "Alder County2" in page
    assert "2 cases have no caseworker" in admin.read("/")
    assert listed("tab=handover") == {"caseworker"}
    assert records_in(supervisor.get("/agreements/?tab=unassigned")) == [a.pk for a in left]
    assert records_in(supervisor.get("/reviews/?tab=unassigned")) == [make.review(left[0]).pk]

    assert "Caseworker Unassigned" in supervisor.read(left[0])

    supervisor.do("agreement.assign_many", rows=left, owner=cast.person("caseworker2").pk)
    assert "no caseworker" not in admin.read("/")
    assert "new caseworker" not in admin.read(leaver)


def test_a_case_stays_assigned_while_another_grant_still_covers_it():
    make.agreement()
    person = cast.person("caseworker")
    Desk("admin").do("grant.add", person, role="supervisor", office=office("R-N").pk, **WHY)
    revoke("caseworker")
    assert listed("tab=handover") == set()
    revoke("caseworker")
    assert listed("tab=handover") == listed("tab=roleless") == {"caseworker"}


def test_the_list_filters_on_one_grant_and_shows_others_only_themselves():
    south = office("R-S").pk
    assert listed(f"role=supervisor&office={south}") == {"outsider", "dual"}
    assert listed(f"role=auditor&office={south}") == set()
    assert listed("role=auditor") == {"auditor", "dual"}
    assert listed("q=WORKER+birch") == {"birch.worker"}
    assert listed("role=supervisor", by="supervisor") == {"supervisor"}
    assert "Supervisor, Cedar County; Auditor, State Office" in Desk("admin").read("/people/")


@pytest.mark.parametrize("url", ["/people/", "/offices/", "/"])
def test_a_page_takes_no_more_queries_for_more_staff(url):
    def queries():
        with CaptureQueriesContext(connection) as made:
            admin.read(url)
        return len(made)

    admin = Desk("admin")
    queries()
    few = queries()
    rows = [
        starter(username=f"user{n}", email=f"user{n}@example.org", office="BIRCH")
        for n in range(80)
    ]
    import_rows("staff", rows, Options())
    assert queries() == few
