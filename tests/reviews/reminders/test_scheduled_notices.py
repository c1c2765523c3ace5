from datetime import date

import pytest

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from reviews.reminders.tasks import tick
from tests.support import cast, make, snapshot, sweep
from tests.support.desk import Desk
from tests.support.races import at_once
from tests.support.sweep import local
from workbench.demo.acting import act

SCHEDULED = ("renewal_reminder", "suspension_warning", "lapse_warning")


@pytest.fixture(autouse=True)
def new_year(agency, time_machine):
    time_machine.move_to(local("2031-01-01"))
    make.live()


@pytest.fixture
def on(time_machine):
    """Tick at that local time, and give the kinds that it prepared."""

    def on(day, hour=12, minute=0):
        before = notices().count()
        time_machine.move_to(local(day, hour, minute))
        tick()
        return [row.kind for row in notices()[before:]]

    return on


def notices():
    return Delivery.objects.filter(kind__in=SCHEDULED).order_by("pk")


def fates():
    return list(notices().values_list("state", "obstacle"))


def renewing(due_on="2031-05-01", **columns):
    return make.agreement(renewal_due=date.fromisoformat(due_on), **columns)


def test_a_reminder_is_prepared_sixty_days_ahead_and_once(on):
    renewing()
    assert on("2031-03-01", 23, 50) == []
    assert on("2031-03-02", 0, 1) == ["renewal_reminder"]
    assert on("2031-03-02") == on("2031-03-03") == []
    assert "is due by May 1, 2031" in notices().get().body


def test_ticks_at_the_same_moment_prepare_one_of_each(time_machine):
    renewing("2031-03-02")
    sweep.overdue()
    sweep.suspended()
    at_once(*[tick] * 4)
    assert sorted(row.kind for row in notices()) == sorted(SCHEDULED)


def test_a_reminder_that_fell_due_before_the_import_is_not_sent(on):
    renewing("2031-03-01")
    on_the_day = renewing("2031-03-02")
    on("2031-01-01")
    assert [row.case_id for row in notices()] == [on_the_day.pk]


def test_after_downtime_what_is_relevant_is_prepared_once_and_what_is_moot_is_not(on):
    relevant, _gone_by, done = renewing(), renewing("2031-04-10"), renewing()
    make.submitted(done)
    assert on("2031-04-20") == ["renewal_reminder"]
    assert (notices().get().case_id, notices().get().business_day) == (
        relevant.pk,
        date(2031, 3, 2),
    )


def test_nothing_is_prepared_during_a_pause_and_it_is_afterwards(on):
    sweep.overdue()
    release = make.pause()
    before = snapshot.business()
    on("2031-01-02")
    assert snapshot.business() == before
    make.resume(release)
    assert on("2031-01-03") == ["suspension_warning"]


def test_a_warning_comes_ten_days_before_a_suspension_could_and_names_that_day(on, time_machine):
    agreement = renewing("2031-01-10")
    sweep.switch_on("suspend")
    assert on("2031-01-30", 23, 50) == []
    assert on("2031-01-31", 0, 1) == ["suspension_warning"]
    assert "on or after February 10, 2031" in sweep.send_email()[0].body

    for day, status in [("2031-02-09", "active"), ("2031-02-10", "suspended")]:
        assert on(day) == []
        sweep.daily()
        assert sweep.status(agreement)[0] == status


def test_a_warning_comes_ten_days_before_a_lapse_in_the_caregivers_language(on):
    sweep.suspended(date(2030, 11, 30), language="ko")
    assert on("2031-02-17") == []
    assert on("2031-02-18") == ["lapse_warning"]
    assert "2031년 2월 28일" in notices().get().body
    assert on("2031-03-20") == []


def test_a_candidate_long_overdue_gets_one_warning_that_names_a_day_still_to_come(on):
    sweep.overdue(renewal_due=date(2030, 6, 1), paper_due=date(2030, 3, 1))
    assert on("2031-01-01") == ["suspension_warning"]
    assert "due on March 1, 2030" in notices().get().body
    assert "on or after January 11, 2031" in notices().get().body
    assert "Warning of suspension" in Desk("supervisor").read(notices().get())


def test_nobody_is_warned_whom_the_sweep_would_not_touch_for_another_reason(on):
    submitted, warned = sweep.overdue(2)
    make.submitted(submitted)
    sweep.on_per_diem(renewal_due=make.day(-40))
    act(cast.person("supervisor"), "review.approve", make.submitted(sweep.suspended()))
    on("2031-01-01")
    assert [row.case_id for row in notices()] == [warned.pk]


@pytest.mark.parametrize(
    "agreements",
    [
        lambda: [renewing("2031-03-02") for _ in range(2)],
        lambda: sweep.overdue(2),
        lambda: [sweep.suspended() for _ in range(2)],
    ],
)
def test_a_notice_whose_review_is_done_by_the_claim_is_cancelled(on, agreements):
    done, _waiting = agreements()
    on("2031-01-01")
    make.notice(done)
    sweep.send_email()
    assert fates() == [("cancelled", "moot"), ("delivered", "")]


def test_a_warning_that_waited_past_its_date_is_replaced_by_a_true_one(on):
    sweep.overdue()
    on("2031-01-01")
    assert on("2031-01-12") == []
    assert sweep.send_email() == []

    assert on("2031-01-12") == ["suspension_warning"]
    assert "on or after January 22, 2031" in sweep.send_email()[0].body
    assert fates() == [("cancelled", "moot"), ("delivered", "")]


@pytest.mark.parametrize("state", [DeliveryState.UNKNOWN, DeliveryState.REFUSED])
def test_a_warning_that_went_wrong_waits_for_a_person(on, state):
    sweep.overdue()
    on("2031-01-01")
    sweep.send_email(state)
    assert on("2031-01-20") == []


@pytest.mark.parametrize(
    ("state", "in_time", "too_late"),
    [
        (DeliveryState.REFUSED, "Send it again or close it", "Its date has passed. Close it"),
        (
            None,
            "Ask an administrator why it is waiting",
            "Its date has passed, so it will be canceled",
        ),
    ],
)
def test_the_advice_beside_a_warning_changes_when_its_date_passes(on, state, in_time, too_late):
    sweep.overdue()
    on("2031-01-01")
    if state:
        sweep.send_email(state)
    for day, advice, other in [
        ("2031-01-11", in_time, too_late),
        ("2031-01-12", too_late, in_time),
    ]:
        on(day)
        for page in map(Desk("supervisor").read, ["/deliveries/?tab=attention", notices().get()]):
            assert (advice in page, other in page) == (True, False)


def test_a_warning_too_late_to_reissue_is_replaced_once_it_is_closed(on):
    sweep.overdue()
    on("2031-01-01")
    sweep.send_email(DeliveryState.REFUSED)
    assert on("2031-01-20") == []
    Desk("supervisor").do("delivery.close", notices().get(), reason="The address is mended.")
    assert on("2031-01-21") == ["suspension_warning"]
    assert on("2031-01-22") == []
