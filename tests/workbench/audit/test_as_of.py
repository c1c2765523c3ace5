import pytest
import time_machine

from tests.support import audit, cast, lifecycle, make
from tests.support.desk import Desk
from tests.support.sweep import local, office
from workbench.authority.models import OfficeGrant
from workbench.demo.acting import act, import_rows
from workbench.imports.importer import Options

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def go_to(agency):
    """Moves the clock to a number of days after the start, late in the agency's evening."""
    first = make.day(1)
    with time_machine.travel(local(first)) as clock:

        def go_to(days):
            clock.move_to(local(date_of(days), 23))

        def date_of(days):
            return first.fromordinal(first.toordinal() + days)

        go_to.date = date_of
        yield go_to


def as_of(agreement, day, column="As recorded then"):
    url = f"/agreements/{agreement.pk}/as-of/?on={day}&export=csv"
    return {
        row["Fact"]: row[column] for row in audit.rows_in(Desk("auditor").get(url)) if row[column]
    }


def test_every_day_reads_later_as_it_did_on_the_day(go_to):
    agreement = make.agreement(paper_due=make.day(20))
    steps = [
        lambda: make.submitted(
            agreement, "paper", outcome="suspended", reason="temporarily_absent"
        ),
        lambda: act(cast.person("state.lead"), "review.approve", make.review(agreement, "paper")),
        lambda: audit.do("reinstate", agreement),
        lambda: make.notice(agreement),
        lambda: act(
            cast.person("state.lead"),
            "review.reschedule",
            make.review(agreement),
            due_on=make.review(agreement).due_on.replace(day=1),
            note="Asked",
        ),
        *(
            lambda name=name: audit.do(name, agreement)
            for name in ("amend", "assign", "change_caregiver", "transfer")
        ),
        lambda: audit.do("terminate", agreement),
        lambda: audit.do("correct_status", agreement, on=make.day(-1)),
    ]
    seen = []
    for number, step in enumerate(steps):
        go_to(number)
        step()
        seen.append(as_of(agreement, make.today()))
        now = lifecycle.fresh(agreement)
        dues = {f"{day:%b} {day.day}, {day.year}" for day in lifecycle.dues(now).values()}
        assert {value for name, value in seen[-1].items() if name.endswith(" due")} == dues
        assert [seen[-1][name] for name in ("Status", "Monthly amount", "Caregiver")] == [
            now.get_status_display(),
            f"${now.monthly_amount}",
            now.caregiver.name,
        ]
        assert (seen[-1]["Caseworker"], seen[-1]["Office"]) == (
            now.case.owner.name,
            now.case.office.name,
        )

    assert [as_of(agreement, go_to.date(number)) for number in range(len(steps))] == seen


def test_a_backdated_change_is_shown_beside_what_was_recorded_then(go_to):
    agreement = make.agreement()
    go_to(5)
    audit.suspended(agreement, on=go_to.date(1))
    assert as_of(agreement, go_to.date(2))["Status"] == "Active"
    assert as_of(agreement, go_to.date(2), "As now known, if different")["Status"] == "Suspended"
    assert as_of(agreement, go_to.date(0), "As now known, if different") == {}


NOW_KNOWN = "As now known, if different"


def test_a_per_diem_that_was_withdrawn_or_put_off_is_no_longer_known_for_that_day(go_to):
    agreement = make.agreement(programme="relative-rate", per_diem_from=go_to.date(1))
    go_to(5)
    audit.do("record_per_diem", agreement, on="")
    assert as_of(agreement, go_to.date(2), NOW_KNOWN) == {"Per diem from": "None"}
    assert as_of(agreement, go_to.date(0), NOW_KNOWN) == {}
    audit.do("record_per_diem", agreement, on=go_to.date(4))
    assert list(as_of(agreement, go_to.date(2), NOW_KNOWN)) == ["Per diem from"]


def test_a_backdated_change_of_caregiver_is_known_for_the_months_that_it_takes(go_to):
    agreement = make.agreement()
    go_to(80)
    changed = audit.do("change_caregiver", agreement, first_month=f"{go_to.date(40):%Y-%m}")
    assert as_of(agreement, go_to.date(40), NOW_KNOWN) == {"Caregiver": changed.caregiver.name}
    assert as_of(agreement, go_to.date(0), NOW_KNOWN) == {}
    assert as_of(agreement, go_to.date(80), NOW_KNOWN) == {}


def test_a_status_that_a_correction_carries_on_keeps_its_first_day(go_to):
    agreement = make.agreement()
    go_to(1)
    began = as_of(agreement, go_to.date(0))["Since"]
    audit.suspended(agreement)
    go_to(5)
    later = {"status": "suspended", "reason": "temporarily_absent", "on": go_to.date(4)}
    audit.do("correct_status", agreement, **later)
    known = as_of(agreement, go_to.date(2), NOW_KNOWN)
    assert (known["Status"], known["Since"]) == ("Active", began)
    assert as_of(agreement, go_to.date(5), NOW_KNOWN) == {}


def test_an_office_has_the_name_that_it_had_on_the_day(go_to):
    agreement = make.agreement()
    for number, name in enumerate(["Second", "Third"], 1):
        go_to(number)
        act(cast.person("admin"), "office.rename", office("ALDER"), name=name, reason="Merged")
    names = [as_of(agreement, go_to.date(number))["Office"] for number in range(3)]
    assert names == ["Alder County", "Second", "Third"]


def test_before_its_import_nothing_was_recorded_and_the_future_is_refused():
    url, desk = f"/agreements/{make.agreement().pk}/as-of/", Desk("supervisor")
    page = desk.read(f"{url}?on={make.day(-30)}")
    assert "had not been entered" in page
    assert "$600.00" in page
    assert f"no later than {make.today()}" in desk.read(f"{url}?on={make.day(1)}")


def holders(day, query=""):
    rows = audit.rows_in(Desk("auditor").get(f"/audit/authority/?on={day}&{query}&export=csv"))
    return {(row["Person"], row["Role"], row["Office"]) for row in rows}


def test_authority_is_shown_as_it_was_held_on_the_day(go_to):
    agreement, admin = make.agreement(), cast.person("admin")
    go_to(1)
    held = OfficeGrant.objects.get(user__username="regional")
    act(admin, "grant.revoke", held.user, grant=held.pk, reason="Moved on")
    go_to(2)
    act(admin, "person.disable", cast.person("supervisor2"), reason="Left")
    go_to(3)
    new = {"username": "new", "name": "Newcomer", "email": "new@example.org"}
    import_rows("staff", [new | {"role": "supervisor", "office": "ALDER"}], Options())

    over_alder = f"office={office('ALDER').pk}&role=supervisor"
    names = [{name for name, *_ in holders(go_to.date(n), over_alder)} for n in range(4)]
    always = {"Supervisor", "State Lead"}
    assert names == [
        always | {"Regional", "Supervisor2"},
        always | {"Supervisor2"},
        always,
        always | {"Newcomer"},
    ]
    assert len(holders(go_to.date(0))) == len(cast.GRANTS)
    assert holders(go_to.date(0), "q=regio") == {("Regional", "Supervisor", "North Region")}

    url = f"/agreements/{agreement.pk}/as-of/?on={go_to.date(0)}"
    page = Desk("auditor").read(url)
    regional = page.partition("Regional Supervisor, North Region")[2].partition("State")[0]
    county = page.partition("Supervisor2 Supervisor, Alder County")[2].partition("Regional")[0]
    assert "Reinstate" in regional
    assert "Approve" in county
    assert "Reinstate" not in county
    assert "Newcomer" not in page
    assert "Supervisor2" not in Desk("caseworker").read(url)
