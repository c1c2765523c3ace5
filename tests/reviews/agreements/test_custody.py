import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.agreements.queries import people_let_in
from tests.support import cast, lifecycle, make, races
from tests.support.desk import Desk, action_url, records_in, text
from tests.support.lifecycle import fresh, notices
from workbench.authority.models import Office, OfficeGrant, Person
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


def pk(username):
    return cast.person(username).pk


def inside(agreement):
    return {person.username for person in people_let_in(agreement.case)}


def restricted(*others, by="supervisor"):
    agreement = make.agreement()
    Desk(by).do("agreement.restrict", agreement, people=[pk(name) for name in others])
    return agreement


def test_an_assigned_case_takes_its_caregiver_and_their_waiting_notice_along():
    agreement = make.agreement()
    body = make.notice(agreement).body

    Desk("supervisor").do("agreement.assign", agreement, owner=pk("caseworker2"))

    assert fresh(agreement).caregiver.owner.username == "caseworker2"
    assert [each.body for each in notices(agreement) if each.state == "prepared"] == [body]
    assert "assigned to Caseworker2" in Desk("caseworker").read(make.review(agreement))


def test_a_caregiver_stays_while_another_of_their_cases_does():
    one, _sibling = make.agreements(
        2, payee_id="P", recipient="Aunt", address="a@example.org", postal_address="1 Road"
    )
    Desk("supervisor").do("agreement.assign", one, owner=pk("caseworker2"))
    assert fresh(one).caregiver.owner.username == "caseworker"


@pytest.mark.parametrize("username", ["birch.worker", "finance", "caseworker"])
def test_a_case_goes_only_to_someone_else_who_can_work_on_it(username):
    form = Desk("regional").open("agreement.assign", make.agreement())
    assert form.send(owner=pk(username)).status_code == 422
    assert form.send(owner=pk("supervisor")).status_code == 302


def test_a_bulk_assignment_reports_and_journals_each_row():
    done, also, moved = make.agreements(3)
    elsewhere, hidden = make.agreement(office="BIRCH"), make.agreement(office="CEDAR")
    desk, rows = Desk("regional"), [done, also, moved, elsewhere, hidden]
    form = desk.open("agreement.assign_many", rows=rows)
    assert "Confirm for 4 rows" in text(form.page)
    Desk("supervisor").do("agreement.assign", moved, owner=pk("supervisor"))

    response = form.send(owner=pk("caseworker2"), ids=[hidden.pk])

    report = desk.read(response.url)
    assert "Cases assigned: 2 of 4" in report
    assert f"{moved} Skipped This row changed after you opened the form" in report
    assert f"{elsewhere} Skipped Caseworker2 is not a caseworker or supervisor" in report
    assert str(hidden) not in report + text(form.page)
    entries = Entry.objects.filter(action="agreement.assign", actor=desk.person)
    assert sorted(entry.case_id for entry in entries) == [done.pk, also.pk]
    assert form.send(owner=pk("caseworker2")).url == response.url
    assert form.send(owner=pk("supervisor")).status_code == 409
    assert entries.all().count() == 2


def test_a_bulk_report_is_its_authors_alone_and_drops_what_they_can_no_longer_see():
    kept, lost = make.agreements(2)
    desk = Desk("supervisor")
    url = desk.open("agreement.assign_many", rows=[kept, lost]).send(owner=pk("caseworker2")).url
    Desk("supervisor2").do("agreement.restrict", lost)

    assert Desk("supervisor2").get(url).status_code == 404
    assert str(kept) in desk.read(url)
    assert str(lost) not in desk.read(url)


def test_a_faulty_bulk_form_keeps_its_rows_and_an_empty_one_does_nothing():
    agreement, desk = make.agreement(), Desk("supervisor")
    form = desk.open("agreement.assign_many", rows=[agreement])

    assert str(agreement) in text(form.send(owner=""))
    assert form.send(owner=pk("caseworker2")).status_code == 302
    assert "No row is selected" in desk.read(action_url("agreement.assign_many"))


def test_two_reviews_of_one_case_ticked_in_the_queue_assign_it_once():
    agreement = make.agreement(paper_due=make.day(1))
    rows = list(agreement.reviews.all())
    Desk("supervisor").do("review.assign_many", rows=rows, owner=pk("caseworker2"))
    assert Entry.objects.filter(action="agreement.assign").count() == 1
    assert sorted(records_in(Desk("caseworker2").get("/reviews/"))) == sorted(r.pk for r in rows)


@pytest.mark.parametrize("url", ["/agreements/", "/reviews/?tab=open"])
def test_only_those_who_may_assign_are_offered_ticks(url):
    make.agreement()
    assert 'name="ids"' in Desk("supervisor").get(url).text
    assert 'name="ids"' not in Desk("caseworker").get(url).text


def test_a_bulk_assignment_takes_no_query_per_row():
    def queries_for(many):
        form = Desk("supervisor").open("agreement.assign_many", rows=make.agreements(many))
        with CaptureQueriesContext(connection) as queries:
            assert form.send(owner=pk("caseworker2")).status_code == 302
        return len(queries)

    assert queries_for(30) == queries_for(2)


def test_a_restricted_case_is_seen_only_by_those_let_in_until_that_is_lifted():
    agreement = restricted("finance")
    sees = {name for name in cast.READERS if Desk(name).get(agreement).status_code == 200}
    assert sees == {"supervisor", "caseworker", "finance"} | cast.AUDITORS

    Desk("supervisor").do("agreement.lift_restriction", agreement)

    assert "Restriction lifted" in Desk("supervisor2").read(agreement)
    assert inside(agreement) == set()


def test_a_restriction_includes_a_supervisor_whoever_the_policy_lets_make_it():
    entry = '"agreement.restrict" = { '
    make.change_policy((entry, f'{entry}caseworker = "county", '))
    form = Desk("caseworker").open("agreement.restrict", make.agreement())
    assert "Give access to at least one supervisor" in text(form.send())
    assert form.send(people=[pk("supervisor")]).status_code == 302


def test_a_restricted_case_lets_its_new_owner_in_and_the_old_one_out():
    agreement = restricted()
    Desk("supervisor").do("agreement.assign", agreement, owner=pk("caseworker2"))
    assert inside(agreement) == {"supervisor", "caseworker2"}


def test_a_transfer_moves_a_restricted_case_and_keeps_it_reachable():
    agreement = restricted("supervisor", "finance", by="regional")
    answers = lifecycle.answers_to("agreement.transfer")

    Desk("regional").do("agreement.transfer", agreement, **answers)

    assert inside(agreement) == {"regional", "finance", "birch.worker"}
    assert "Birch County" in Desk("birch.worker").read(agreement)
    assert "Your office is Birch County." in notices(agreement)[0].body
    assert fresh(agreement).caregiver.office.code == "BIRCH"


def test_a_transfer_needs_one_supervisor_for_both_offices_and_an_owner_in_the_new_one():
    agreement, answers = make.agreement(), lifecycle.answers_to("agreement.transfer")
    south = {"office": Office.objects.get(code="CEDAR").pk, "owner": pk("cedar.worker")}
    form = Desk("regional").open("agreement.transfer", agreement)

    assert "another office that you supervise" in text(form.send(**south))
    assert form.send(**answers | {"owner": pk("caseworker")}).status_code == 422
    Desk("state.lead").do("agreement.transfer", agreement, **south)
    assert Desk("regional").get(agreement).status_code == 404


@pytest.mark.parametrize("loss", ["disabled", "revoked"])
def test_the_region_can_take_over_a_restricted_case_that_has_lost_its_only_supervisor(loss):
    stranded, looked_after = restricted(), restricted("supervisor2")
    desk, region = Desk("regional"), Office.objects.get(code="R-N")
    assert "no supervisor left" not in desk.read("/agreements/")
    with make.past_the_guards():
        if loss == "disabled":
            Person.objects.filter(username="supervisor").update(is_active=False)
        else:
            OfficeGrant.objects.filter(user__username="supervisor").delete()
    assert "1 restricted case in your offices has no supervisor left" in desk.read("/agreements/")

    desk.do("agreement.take_over", region)

    assert "Restricted case taken over" in desk.read(stranded)
    assert desk.get(looked_after).status_code == 404


def test_an_action_that_waited_while_the_case_was_restricted_is_refused():
    agreement = make.agreement()
    restricting = Desk("supervisor").open("agreement.restrict", agreement)
    expiring = Desk("supervisor2").open("agreement.expire", agreement)
    answers = lifecycle.answers_to("agreement.expire")

    with races.holding(agreement.case):
        first = races.in_background(restricting.send)
        races.wait_for_waiters(1)
        second = races.in_background(lambda: expiring.send(**answers))
        races.wait_for_waiters(2)

    assert (first.result().status_code, second.result().status_code) == (302, 404)
    assert fresh(agreement).status == "active"


def test_a_bulk_form_lists_by_office_only_those_who_could_take_its_rows():
    def offices_listed(*rows):
        page = Desk("state.lead").open("agreement.assign_many", rows=rows).page
        return re.findall(r'<optgroup label="([^"]+)"', page.text)[:-1]  # The last is the state.

    alder, birch = make.agreement(), make.agreement(office="BIRCH")
    assert offices_listed(alder) == ["Alder County", "North Region"]
    assert offices_listed(alder, birch) == ["Alder County", "Birch County", "North Region"]
