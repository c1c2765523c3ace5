import re

import pytest
from django.urls import reverse

from tests.support import cast, make, seals
from tests.support.desk import Desk, records_in
from workbench.authority.actions import ACTIONS
from workbench.authority.models import Office, Person
from workbench.journal.models import Entry
from workbench.ui.history import labels


@pytest.fixture
def approval(agency):
    Desk("regional").do("review.approve", make.submitted(), note="All in order")
    return Entry.objects.get(action="review.approve")


def page_of(entry):
    return reverse("entry", args=[entry.pk])


def test_an_entry_names_the_true_actor_their_grant_and_the_cases_owner(approval):
    assert approval.actor == cast.person("regional")
    assert approval.office.code == "ALDER"
    expected = {
        "actor": "person",
        "name": "Regional",
        "role": "supervisor",
        "from_office": "North Region",
        "owner": "Caseworker",
        "via": "page",
        "reason": "All in order",
    }
    assert {name: approval.facts[name] for name in expected} == expected


def test_the_form_cannot_say_who_acted(agency):
    other = cast.person("state.lead").pk
    Desk("supervisor").do("review.approve", make.submitted(), actor=other, completed_by=other)
    assert Entry.objects.get(action="review.approve").actor == cast.person("supervisor")


def test_the_host_is_recorded_as_itself_with_no_office(approval):
    imported = Entry.objects.get(action="agreement.import")
    assert (imported.actor, imported.facts["actor"]) == (None, "host")
    assert imported.facts["via"] == "command_line"
    assert not imported.facts.keys() & {"role", "from_office"}


def test_history_keeps_the_names_that_were_true_then(approval):
    with make.past_the_guards():
        Person.objects.filter(username="regional").update(name="Renamed")
        Office.objects.filter(code="R-N").update(name="Renamed")
    page = Desk("auditor").read(page_of(approval))
    assert "North Region" in page
    assert "Renamed" not in page


def readers_of(entry):
    desks = {username: Desk(username) for username in cast.EVERYONE}
    opened = {u for u, desk in desks.items() if desk.get(page_of(entry)).status_code == 200}
    url = f"/audit/?action={entry.action}"
    assert {u for u, desk in desks.items() if entry.pk in records_in(desk.get(url))} == opened
    return opened


def test_restricting_a_case_hides_its_earlier_history_too(approval):
    assert readers_of(approval) == cast.READERS
    make.restrict(approval.case.agreement, to=["supervisor"])
    assert readers_of(approval) == cast.AUDITORS | {"supervisor"}


def test_administrators_and_auditors_read_the_history_of_accounts(agency):
    Desk("admin").do("person.disable", cast.person("birch.worker"), reason="Left")
    url = page_of(Entry.objects.get(action="person.disable"))
    assert "Left" in Desk("admin2").read(url)
    assert "Left" in Desk("auditor").read(url)
    assert Desk("state.lead").get(url).status_code == 404


@pytest.mark.parametrize("detail", ["replace(detail, 'All in order', 'Approved')", "'<not json'"])
def test_the_page_of_an_altered_entry_does_not_pass_it_off_as_true(approval, detail):
    assert "cannot be trusted" not in Desk("auditor").read(page_of(approval))
    seals.as_owner(f"UPDATE journal_entry SET detail = {detail} WHERE id = {approval.pk}")
    assert "cannot be trusted" in Desk("auditor").read(page_of(approval))


def test_a_fact_with_no_label_of_its_own_takes_that_of_the_form_field(agency, monkeypatch):
    agreement = make.agreement()
    Desk("supervisor").do(
        "agreement.amend", agreement, monthly_amount="700", on=make.today(), note="A raise."
    )
    monkeypatch.delitem(labels.FACTS, "monthly_amount")
    label = ACTIONS["agreement.amend"].form.base_fields["monthly_amount"].label

    assert re.search(f"{label}: [0-9.]+ → 700", Desk("supervisor").read(agreement))


def test_a_timeline_names_who_acted_in_the_title_and_a_machine_beneath_it(approval):
    page = Desk("supervisor").read(approval.case.agreement)

    review = f"Renewal of {approval.case.reference}"
    assert f"Review approved by Regional {review} · Supervisor, North Region" in page
    assert "Agreement imported Command line" in page


def test_a_technical_fact_is_only_under_technical_details_on_the_entrys_page(agency, monkeypatch):
    agreement, desk = make.agreement(), Desk("supervisor")
    desk.do("agreement.amend", agreement, monthly_amount="700", on=make.today(), note="A raise.")
    monkeypatch.setitem(labels.FACTS, "monthly_amount", labels.Fact("Raw", is_technical=True))

    page = desk.read(page_of(Entry.objects.get(action="agreement.amend")))

    plain, technical = page.split("Technical details")
    assert "Raw:" in technical
    assert "Raw:" not in plain + desk.read(agreement)
