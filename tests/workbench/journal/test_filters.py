from datetime import timedelta

import pytest
import time_machine

from tests.support import audit, cast, make
from tests.support.desk import Desk, records_in, text
from tests.support.sweep import local, office
from workbench.audit import journal
from workbench.demo.acting import act
from workbench.journal.models import Entry
from workbench.ui import paging

pytestmark = pytest.mark.usefixtures("agency")


def listed(username, query=""):
    """Every page, by following "Next"."""
    return [pk for page in audit.pages(Desk(username), f"/audit/?{query}") for pk in page]


def ids(*tests, **lookups):
    found = Entry.objects.filter(*tests, **lookups).order_by("-at", "-pk")
    assert found, "Nothing could be found."
    return [entry.pk for entry in found]


@pytest.fixture
def three(agency):
    """A suspension in each county."""
    people = {"ALDER": "supervisor", "BIRCH": "regional", "CEDAR": "outsider"}
    return [audit.suspended(make.agreement(office=code), by=by) for code, by in people.items()]


def test_each_filter_finds_exactly_its_entries(three):
    alder, birch, _cedar = three
    north = ["R-N", "ALDER", "BIRCH"]
    run = Entry.objects.filter(case=birch.pk).first().run
    expected = {
        "person=regional": ids(actor__username="regional"),
        "person=SUPERV": ids(actor__username__startswith="supervisor"),
        f"office={office('BIRCH').pk}": ids(office__code="BIRCH"),
        f"office={office('R-N').pk}": ids(office__code__in=north),
        "action=agreement.suspend": ids(action="agreement.suspend"),
        f"q={str(alder).lower()}": ids(case=alder.pk),
        "q=child": ids(case__isnull=False),
        f"subject=case:{birch.pk}": ids(case=birch.pk),
        f"subject=agreement:{birch.pk}": ids(subject_type="agreement", subject_id=birch.pk),
        f"run={run}": ids(run=run),
        f"office={office('R-N').pk}&action=agreement.suspend&person=supervisor": ids(
            action="agreement.suspend", case=alder.pk
        ),
        "person=nobody+at+all": [],
        "q=nothing": [],
        "run=none": [],
    }
    assert {query: listed("auditor", query) for query in expected} == expected


def test_dates_are_whole_days_on_the_agencys_clock():
    day, made = make.day(3), {}
    for name, at in {
        "before": local(day - timedelta(1), 23, 59),
        "first": local(day, 0, 0),
        "last": local(day, 23, 59),
        "after": local(day + timedelta(1), 0, 0),
    }.items():
        with time_machine.travel(at, tick=False):
            made[name] = make.agreement().pk

    found = listed("auditor", f"action=agreement.import&from={day}&to={day}")

    assert found == ids(action="agreement.import", case__in=[made["first"], made["last"]])


@pytest.mark.parametrize("username", ["auditor", "state.lead", "regional", "supervisor"])
def test_paging_either_way_gives_every_entry_once_in_order_of_time(three, username, monkeypatch):
    with time_machine.travel(local(make.day(-2))):  # Later ids, and an earlier time.
        make.agreements(4)
    desk = Desk(username)
    offices = {"regional": ["ALDER", "BIRCH"], "supervisor": ["ALDER"]}
    theirs = {"subject_type__in": ["agreement", "review", "delivery", "recipient"]}
    if username in offices:
        theirs["office__code__in"] = offices[username]
    expected = ids(**{} if username == "auditor" else theirs)
    monkeypatch.setattr(paging, "PAGE_SIZE", 3 if username != "auditor" else 20)

    forward = audit.pages(desk, "/audit/")
    last = Entry.objects.get(pk=forward[-1][0])
    position = f"{last.pk}~{last.at}".replace("+", "%2B")
    backward = audit.pages(desk, f"/audit/?before={position}", "prev")

    assert [pk for page in forward for pk in page] == expected
    assert backward[::-1] == forward[:-1]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("from=31/01/2027", "From: Give a real date"),
        ("from=2027-02-02&to=2027-02-01", "To: Give a date no earlier than 2027-02-02"),
        ("to=9999-12-31", "To: Give a date no later than"),
        ("subject=delivery", "Record: Give its type and id"),
        ("q=child", "More than 2 match"),
    ],
)
def test_a_bad_filter_is_named_and_kept_and_nothing_is_listed(three, query, cause, monkeypatch):
    monkeypatch.setattr(journal, "MOST_MATCHES", 2)
    desk = Desk("auditor")
    page = desk.get(f"/audit/?{query}")
    assert cause in text(page)
    assert f'value="{query.rpartition("=")[2]}"' in page.text
    assert not records_in(page)
    assert cause in text(desk.get(f"/audit/?{query}&export=csv"))


def test_a_recipients_changes_are_listed_for_those_who_see_the_recipient(three):
    alder = three[0]
    act(cast.person("caseworker"), "recipient.withdraw_consent", alder.caregiver, reason="Asked")
    (pk,) = ids(action="recipient.withdraw_consent")

    def readers():
        found = {username for username in cast.EVERYONE if pk in listed(username)}
        opened = {u for u in cast.EVERYONE if Desk(u).get(f"/audit/{pk}/").status_code == 200}
        assert found == opened
        return found

    assert readers() == cast.READERS
    make.restrict(alder, to=["supervisor"])
    assert readers() == cast.AUDITORS | {"supervisor"}


def test_a_transferred_case_takes_its_history_with_it(three):
    alder = three[0]
    audit.do("transfer", alder)
    assert listed("birch.worker", f"q={alder}") == ids(case=alder.pk)
    assert listed("birch.worker", f"subject=case:{alder.pk}") == ids(case=alder.pk)
    assert not set(listed("supervisor")) & set(ids(case=alder.pk))


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_an_export_has_every_row_selected_and_keeps_text_as_text(form, monkeypatch):
    monkeypatch.setattr(journal, "BATCH_SIZE", 2)
    make.agreements(5)
    audit.suspended(by="supervisor", note="=1+1 Zoë")
    expected = listed("regional")

    rows = audit.rows_in(Desk("regional").get(f"/audit/?export={form}"))

    assert [int(row["Entry"]) for row in rows] == expected
    oldest_first = audit.rows_in(Desk("regional").get(f"/audit/?sort=at&export={form}"))
    assert oldest_first == rows[::-1]
    (row,) = [row for row in rows if row["Code"] == "agreement.suspend"]
    assert row["Why"] == {"csv": "'=1+1 Zoë", "xlsx": "=1+1 Zoë"}[form]
    assert isinstance(row["Entry"], str) == (form == "csv")
    assert (row["Who"], row["Role"], row["Office"]) == ("Supervisor", "supervisor", "Alder County")
    assert '"status":"active"' in row["Before"]
    assert '"status":"suspended"' in row["After"]


def test_an_export_is_journalled_even_during_a_pause(three):
    make.pause()
    rows = audit.rows_in(Desk("auditor").get("/audit/?action=agreement.suspend&export=xlsx"))
    entry = Entry.objects.get(action="export")
    assert len(rows) == 3
    assert entry.actor == cast.person("auditor")
    assert "action=agreement.suspend" in entry.facts["after"]["selection"]
