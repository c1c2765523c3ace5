from datetime import timedelta

import pytest

from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement
from reviews.sweep.models import Run
from tests.support import cast, make, snapshot, sweep
from tests.support.desk import Desk, Form, action_url, records_in, text
from tests.support.sweep import local
from workbench.authority.models import Case
from workbench.demo.acting import act
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


def tab(run, name, reader="regional"):
    return records_in(Desk(reader).get(f"{run.get_absolute_url()}?tab={name}"))


def test_a_preview_changes_nothing_and_executing_it_enforces_each_leg():
    (late,), lapsed, handed = sweep.overdue(), sweep.suspended(), sweep.on_per_diem()
    in_order, review = make.agreement(), make.review(late)
    run = sweep.preview()
    assert tab(run, "ready") == [late.pk, lapsed.pk, handed.pk]
    assert sweep.status(late) == ("active", "")

    sweep.execute(run, suspend=1, terminate=1, handoff=1)

    assert run.state == "completed"
    assert [sweep.status(each) for each in (late, lapsed, handed, in_order)] == [
        ("suspended", "review_overdue"),
        ("terminated", "suspension_lapsed"),
        ("terminated", "per_diem_begins"),
        ("active", ""),
    ]
    assert tab(run, "changed") == [late.pk, lapsed.pk, handed.pk]
    assert Agreement.objects.get(pk=late.pk).status_since == make.today()
    assert sorted(Delivery.objects.values_list("kind", flat=True)) == [
        "suspended",
        *["terminated"] * 2,
    ]
    entry = Entry.objects.get(action="agreement.suspend")
    assert (entry.case_id, entry.run) == (late.pk, f"sweep-{run.pk}")
    assert (entry.actor, entry.facts["from_office"]) == (cast.person("regional"), "North Region")
    assert entry.facts["after"]["review_id"] == review.pk
    assert "They were telephoned." in Desk("supervisor").read(late)


def test_held_back_rows_are_listed_with_their_reasons_and_are_not_enforced():
    unwarned, submitted = sweep.overdue(2)
    make.submitted(submitted)
    reviewed, handed = sweep.suspended(), sweep.on_per_diem()
    act(cast.person("supervisor"), "review.approve", make.submitted(reviewed))

    run = sweep.preview(unwarned=False)
    sweep.execute(run, handoff=1)

    page = Desk("regional").read(f"{run.get_absolute_url()}?tab=held")
    assert sweep.rows(run, "hold") == {
        unwarned.pk: "unwarned",
        submitted.pk: "awaiting",
        reviewed.pk: "reviewed",
        handed.pk: "",
    }
    assert "The family was not warned in time" in page
    assert tab(run, "held") == [unwarned.pk, submitted.pk]
    assert tab(run, "reinstate") == [reviewed.pk]
    assert tab(run, "changed") == [handed.pk]
    assert [sweep.status(a)[0] for a in (unwarned, submitted, reviewed)] == [
        *["active"] * 2,
        "suspended",
    ]


def test_including_held_back_rows_takes_a_reason_and_waives_only_the_holds_ticked():
    unwarned, also_submitted = sweep.overdue(2)
    make.submitted(also_submitted)
    form = Desk("regional").open("sweep.preview", sweep.office("R-N"))

    refused = form.send(include="findings")
    assert refused.status_code == 422
    assert "Say why" in text(refused)

    assert form.send(include="findings", reason="Seen").status_code == 302
    assert tab(Run.objects.get(), "ready") == []
    assert tab(sweep.preview(), "ready") == [unwarned.pk]


def test_nobody_can_include_an_agreement_whose_findings_await_approval():
    make.submitted(*sweep.overdue())
    form = Desk("regional").open("sweep.preview", sweep.office("R-N"))

    assert form.send(include="awaiting", reason="Seen").status_code == 422
    assert form.send(include=["findings", "unwarned", "reviewed"], reason="Seen").status_code == 302

    assert tab(Run.objects.get(), "ready") == []
    assert "Its findings are waiting for approval" in Desk("regional").read(Run.objects.get())


@pytest.mark.parametrize("counts", [{}, {"suspend": 1}, {"suspend": 2, "handoff": 1}])
def test_a_wrong_count_is_refused_and_leaves_the_preview_usable(counts):
    sweep.overdue(2)
    run = sweep.preview()
    form = Desk("regional").open("sweep.execute", run)

    refused = form.send(**counts)

    assert refused.status_code == 409
    assert 'data-code="sweep-preview-stale"' in refused.text
    assert Run.objects.get().state == "previewed"
    assert form.send(suspend=2).status_code == 302


def test_a_wrong_token_is_refused_before_the_counts_and_changes_nothing():
    sweep.overdue()
    run, desk = sweep.preview(), Desk("regional")
    before = snapshot.business(journal=False)
    forged = Form(desk, action_url("sweep.execute", run), "not-the-token", None)

    assert [forged.send(suspend=count).status_code for count in (1, 7)] == [403, 403]
    assert snapshot.business(journal=False) == before


@pytest.mark.parametrize(
    ("made", "minutes", "status"), [((12, 0), 29, 302), ((12, 0), 31, 409), ((23, 55), 6, 409)]
)
def test_a_preview_lasts_half_an_hour_of_one_business_day(time_machine, made, minutes, status):
    time_machine.move_to(local("2031-06-10", *made), tick=False)
    sweep.overdue()
    run = sweep.preview()
    form = Desk("regional").open("sweep.execute", run)
    time_machine.shift(timedelta(minutes=minutes))

    response = form.send(suspend=1)

    assert response.status_code == status
    if status == 409:
        assert 'data-code="sweep-preview-expired"' in response.text
        assert "This preview expired" in Desk("regional").read(run)
        sweep.daily()
        assert Run.objects.get(pk=run.pk).state == "expired"


def test_a_preview_is_executed_once():
    sweep.overdue()
    run = sweep.preview()
    first, second = (Desk(name).open("sweep.execute", run) for name in ("regional", "state.lead"))
    assert [first.send(suspend=1).status_code for _ in range(2)] == [302, 302]
    sweep.work(run)
    sweep.work(run)

    assert 'data-code="sweep-preview-spent"' in second.send(suspend=1).text
    assert Entry.objects.filter(action="agreement.suspend").count() == 1


def test_only_the_rows_that_were_pinned_are_enforced():
    (pinned,) = sweep.overdue()
    run = sweep.preview()
    (later,) = sweep.overdue()
    sweep.execute(run, suspend=1)
    assert [sweep.status(each)[0] for each in (pinned, later)] == ["suspended", "active"]


def test_a_row_that_changed_since_the_preview_is_left_and_reported():
    completed, submitted, untouched = sweep.overdue(3)
    run = sweep.preview()
    make.notice(completed)
    make.submitted(submitted)

    sweep.execute(run, suspend=3)

    expected = {completed.pk: "moved_on", submitted.pk: "held", untouched.pk: "changed"}
    assert sweep.rows(run, "result") == expected
    assert [sweep.status(each)[0] for each in (completed, submitted)] == ["active", "active"]
    assert "no longer needed this action" in Desk("regional").read(
        f"{run.get_absolute_url()}?tab=left"
    )


def test_a_county_supervisor_previews_their_county_for_the_region_to_execute():
    (alder,), _birch = sweep.overdue(), sweep.overdue(office="BIRCH")
    run = sweep.preview("ALDER", by="supervisor")
    assert list(sweep.rows(run, "leg")) == [alder.pk]
    assert "at this region's office or above" in Desk("supervisor").read(run)
    sweep.execute(run, suspend=1)
    assert sweep.status(alder)[0] == "suspended"


def test_the_engine_checks_the_executors_floor_itself():
    (agreement,) = sweep.overdue()
    run = sweep.preview("ALDER")
    sweep.start(run, suspend=1)
    floor = '"sweep.execute" = { supervisor = "%s" }'
    make.change_policy((floor % "regional", floor % "state"))

    sweep.work(run)

    assert (run.state, run.failure) == ("failed", "not_permitted")
    assert sweep.status(agreement)[0] == "active"


def test_a_case_restricted_after_the_start_is_left():
    hidden, seen = sweep.overdue(2)
    run = sweep.preview()
    sweep.start(run, suspend=2)
    make.restrict(hidden, to=["supervisor"])
    sweep.work(run)
    assert sweep.rows(run, "result") == {hidden.pk: "not_permitted", seen.pk: "changed"}


def test_a_case_transferred_out_of_the_executors_region_is_left():
    moved, stayed = sweep.overdue(2)
    run = sweep.preview()
    sweep.start(run, suspend=2)
    with make.past_the_guards():
        Case.objects.filter(pk=moved.pk).update(office=sweep.office("CEDAR"))
    sweep.work(run)
    assert sweep.rows(run, "result") == {moved.pk: "not_permitted", stayed.pk: "changed"}


def test_an_executor_confirms_and_changes_only_what_they_could_see():
    hidden, seen = sweep.overdue(2)
    make.restrict(hidden, to=["supervisor"])
    run = sweep.preview("ALDER", by="supervisor")
    sweep.start(run, suspend=1)
    make.restrict(hidden, to=["regional"])
    sweep.work(run)
    assert sweep.rows(run, "result") == {hidden.pk: "not_permitted", seen.pk: "changed"}


def test_a_reader_sees_only_their_own_cases_in_a_runs_rows_and_counts():
    (alder,) = sweep.overdue()
    sweep.overdue(2, office="BIRCH")
    run = sweep.preview()

    assert tab(run, "ready", "supervisor") == [alder.pk]
    counts = {
        name: Desk(name).get(run).context["tallies"][0].found for name in ("supervisor", "regional")
    }
    assert counts == {"supervisor": 1, "regional": 3}
    assert Desk("outsider").get(run).status_code == 404
    assert records_in(Desk("outsider").get("/sweeps/")) == []
    assert records_in(Desk("supervisor").get("/sweeps/")) == [run.pk]


def test_a_state_reader_counts_only_the_restricted_cases_that_are_open_to_them():
    _plain, let_in, closed = sweep.overdue(3)
    run = sweep.preview()
    make.restrict(let_in, to=["state.lead"])
    make.restrict(closed, to=["regional"])

    found = [Desk(name).get(run).context["tallies"][0].found for name in ("state.lead", "auditor")]

    assert found == [2, 3]


def test_findings_submitted_after_a_preview_take_their_agreement_out_of_the_run():
    waiting, no_findings = sweep.overdue(2)
    run = sweep.preview()
    make.submitted(waiting)

    sweep.execute(run, suspend=2)

    assert (tab(run, "left"), tab(run, "changed")) == ([waiting.pk], [no_findings.pk])
