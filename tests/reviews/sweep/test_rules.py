from datetime import date, timedelta

import pytest

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from reviews.reminders import tasks as reminders
from reviews.sweep.rules import last_start_lapsed_by
from tests.support import cast, make, stuck, sweep
from tests.support.sweep import local
from workbench.authority.clock import add_months
from workbench.demo.acting import act

pytestmark = pytest.mark.usefixtures("agency")
DAY = timedelta(days=1)

CANDIDATES = {
    "suspend": lambda day: sweep.overdue(renewal_due=day)[0],
    "terminate": sweep.suspended,
    "handoff": sweep.on_per_diem,
}


def found(column="leg"):
    return sweep.rows(sweep.preview(unwarned=False), column)


@pytest.mark.parametrize(
    ("leg", "since", "first_day"),
    [
        ("suspend", "2031-05-10", "2031-06-10"),
        ("suspend", "2031-01-31", "2031-03-03"),
        ("suspend", "2032-01-29", "2032-02-29"),
        ("terminate", "2031-03-15", "2031-06-15"),
        ("terminate", "2030-11-30", "2031-02-28"),
        ("terminate", "2031-11-30", "2032-02-29"),
        ("terminate", "2031-02-28", "2031-05-28"),
        ("terminate", "2031-03-01", "2031-06-01"),
        ("handoff", "2031-06-10", "2031-06-10"),
        ("handoff", "2031-03-01", "2031-03-01"),
    ],
)
def test_a_leg_begins_at_local_midnight_on_its_first_day(time_machine, leg, since, first_day):
    first_day = date.fromisoformat(first_day)
    time_machine.move_to(local(first_day - DAY))
    agreement = CANDIDATES[leg](date.fromisoformat(since))

    time_machine.move_to(local(first_day - DAY, 23, 50))  # In UTC it is already the first day.
    assert found() == {}
    for instant in (local(first_day, 0, 1), local(first_day + DAY)):
        time_machine.move_to(instant)
        assert found() == {agreement.pk: leg}


@pytest.mark.parametrize("months", [1, 3, 6, 12])
def test_the_lapse_rule_agrees_with_adding_calendar_months_on_every_day(months):
    for day in (date(2031, 1, 1) + DAY * offset for offset in range(800)):
        last = last_start_lapsed_by(day, months)
        assert add_months(last, months) <= day < add_months(last + DAY, months)


def test_a_handoff_is_in_no_other_leg_and_needs_a_programme_that_ends_with_a_per_diem():
    late = sweep.on_per_diem(renewal_due=make.day(-40))
    lapsed = sweep.suspended(programme="relative-rate", per_diem_from=make.day(-5))
    (no_per_diem,) = sweep.overdue(programme="relative-rate")
    make.agreement(per_diem_from=make.day(-5))

    assert found() == {late.pk: "handoff", lapsed.pk: "handoff", no_per_diem.pk: "suspend"}


def test_an_overdue_paper_review_triggers_the_suspension():
    agreement = make.agreement(paper_due=make.day(-31))
    assert found("review") == {agreement.pk: make.review(agreement, "paper").pk}


def test_the_periods_come_from_the_policy():
    (late,) = sweep.overdue(renewal_due=make.day(-6))
    lapsed = sweep.suspended(add_months(make.today(), -1))
    assert found() == {}
    make.change_policy(("grace_days = 30", "grace_days = 5"), ("se_months = 3", "se_months = 1"))
    assert found() == {late.pk: "suspend", lapsed.pk: "terminate"}


@pytest.mark.parametrize("candidate", [lambda: sweep.overdue()[0], sweep.suspended])
def test_a_candidate_waits_ten_days_from_its_warnings_delivery(time_machine, candidate):
    time_machine.move_to(local("2031-06-01"))
    agreement = candidate()
    make.live()
    reminders.tick()
    time_machine.move_to(local("2031-06-03", 23, 50))
    sweep.send_email()

    time_machine.move_to(local("2031-06-12", 23, 50))
    assert found("hold") == {agreement.pk: "unwarned"}
    time_machine.move_to(local("2031-06-13", 0, 1))
    assert found("hold") == {agreement.pk: ""}


@pytest.mark.parametrize(
    ("state", "hold"),
    [
        (DeliveryState.DELIVERED, ""),
        (DeliveryState.REFUSED, "unwarned"),
        (DeliveryState.UNKNOWN, "unwarned"),
    ],
)
def test_only_a_warning_that_arrived_counts(time_machine, state, hold):
    (agreement,) = sweep.overdue()
    make.live()
    reminders.tick()
    sweep.send_email(state)
    time_machine.move_to(local(make.day(20)))
    assert found("hold") == {agreement.pk: hold}


def test_a_shorter_wait_in_a_new_policy_does_not_undercut_the_day_a_warning_named(time_machine):
    time_machine.move_to(local("2031-06-01"))
    (agreement,) = sweep.overdue()
    make.live()
    sweep.warn()
    assert "June 11, 2031" in Delivery.objects.get().body
    make.change_policy(("warning_days = 10", "warning_days = 2"))

    time_machine.move_to(local("2031-06-10"))
    assert found("hold") == {agreement.pk: "unwarned"}
    time_machine.move_to(local("2031-06-11"))
    assert found("hold") == {agreement.pk: ""}


def test_a_warning_about_one_child_does_not_count_for_a_sibling(time_machine):
    family = {"payee_id": "P-0", "recipient": "Pat", "address": "pat@example.org"}
    family["postal_address"] = "1 Example Road"
    (first,) = sweep.overdue(**family)
    make.live()
    sweep.warn()
    (second,) = sweep.overdue(**family)
    time_machine.move_to(local(make.day(10)))
    assert found("hold") == {first.pk: "", second.pk: "unwarned"}


def test_a_letter_counts_from_the_day_that_its_posting_is_confirmed(time_machine):
    (agreement,) = sweep.overdue(consent="no")
    reminders.tick()
    batch = stuck.batch(Delivery.objects.get())
    time_machine.move_to(local(make.day(10)))
    assert found("hold") == {agreement.pk: "unwarned"}

    act(cast.person("caseworker"), "letters.posted", batch)
    assert found("hold") == {agreement.pk: "unwarned"}
    time_machine.move_to(local(make.day(10)))
    assert found("hold") == {agreement.pk: ""}


def test_a_new_caregiver_or_a_new_due_date_needs_a_new_warning(time_machine):
    same, moved, rescheduled = sweep.overdue(3)
    make.live()
    stuck.replace_caregiver(next(row for row in sweep.warn() if row.case_id == moved.pk))
    review, regional = make.review(rescheduled), cast.person("regional")
    act(regional, "review.reschedule", review, due_on=make.day(1), reason="They asked.")
    time_machine.move_to(local(make.day(32)))

    assert found("hold") == {same.pk: "", moved.pk: "unwarned", rescheduled.pk: "unwarned"}
    assert {moved.pk, rescheduled.pk} <= {row.case_id for row in sweep.warn()}


@pytest.mark.parametrize("candidate", [lambda: sweep.overdue()[0], sweep.suspended])
@pytest.mark.parametrize(("by", "code"), [("supervisor", "return"), ("caseworker", "withdraw")])
def test_findings_hold_a_candidate_back_while_they_wait_and_for_fourteen_days_more(
    time_machine, candidate, by, code
):
    time_machine.move_to(local("2030-05-20"))
    agreement = candidate()
    before = sweep.status(agreement)
    make.live()
    sweep.warn()
    review = make.submitted(agreement)
    sweep.switch_on("suspend", "terminate")

    time_machine.move_to(local("2031-06-01", 23, 50))
    assert sweep.rows(sweep.daily(), "hold") == {agreement.pk: "awaiting"}
    assert sweep.status(agreement) == before
    act(cast.person(by), f"review.{code}", review, reason="Unsigned")

    time_machine.move_to(local("2031-06-15", 23, 50))
    assert found("hold") == {agreement.pk: "findings"}
    time_machine.move_to(local("2031-06-16", 0, 1))
    assert found("hold") == {agreement.pk: ""}
