"""After a restore, a notice that may repeat a forgotten one waits for a supervisor."""

from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from deliveries.codes import Obstacle
from deliveries.ledger.models import Delivery, PossibleRepeat, SendDelay
from reviews.reminders import tasks
from tests.support import lifecycle, make, messages, sending, sweep
from tests.support.cutover import why_not
from tests.support.desk import Desk, records_in
from tests.support.restores import confirm, reopen, restored

pytestmark = pytest.mark.usefixtures("agency")

WAITS, GOES = ("cancelled", Obstacle.RESTORED), ("prepared", "")
WHY = {"reason": "The family asked."}


def fates(**which):
    return list(Delivery.objects.filter(**which).order_by("pk").values_list("state", "obstacle"))


def later(days):
    return time_machine.travel(timezone.now() + timedelta(days=days))


def listed(username="supervisor"):
    return records_in(Desk(username).get("/deliveries/repeats/"))


def test_a_decision_that_is_entered_again_from_the_start_waits_and_says_so():
    agreement = make.agreement()
    reopen(restored())
    desk = Desk("supervisor")
    assert "not sent until a supervisor" in desk.do("review.approve", make.submitted(agreement))
    assert fates() == [WAITS]
    assert "Notices that may be repeats" in desk.read("/")
    assert "Choose Send or Already told" in desk.read("/deliveries/?tab=attention")
    page = desk.read(Delivery.objects.get())
    assert "It is not known whether" in page
    assert "Continued Possible repeat" in page
    assert "Possible repeat" in desk.read("/deliveries/")
    assert "Canceled" not in desk.read(agreement)
    assert (listed(), listed("outsider")) == ([Delivery.objects.get().pk], [])


def test_why_does_not_say_that_a_family_with_a_possible_repeat_was_never_told():
    agreement = make.agreement()
    reopen(restored())
    desk = Desk("supervisor")
    desk.do("agreement.suspend", agreement, **lifecycle.answers_to("agreement.suspend"))
    assert "Not known: the notice may have" in desk.read(reverse("why", args=[agreement.pk]))


def test_send_sends_it_once_and_already_told_sends_nothing():
    reopen(restored())
    sent, told, desk = make.notice(), make.notice(), Desk("supervisor")
    rival = Desk("supervisor2").open("repeat.send", told)
    assert "not sent until" not in desk.do("repeat.send", sent)
    desk.do("repeat.already_told", told)
    assert rival.send().status_code == 409
    assert (fates(case=sent.case), fates(case=told.case)) == ([WAITS, GOES], [WAITS])
    assert "not waiting for this choice" in why_not("repeat.send", sent, "supervisor")
    assert "The family had already been told." in desk.read(told)
    assert listed() == records_in(desk.get("/deliveries/?tab=attention")) == []


def test_both_choices_are_made_in_bulk_and_leave_any_other_row():
    make.live()
    (refused,) = sending.notices(1)
    sweep.send_email("refused")
    reopen(restored())
    rows, desk = [make.notice() for _ in range(4)], Desk("supervisor")
    assert "2 of 3" in desk.do("repeats.send", rows=[refused, *rows[:2]])
    assert "2 of 3" in desk.do("repeats.already_told", rows=rows[1:])
    going = Delivery.objects.filter(state="prepared").values_list("predecessor", flat=True)
    assert (sorted(going), listed()) == ([rows[0].pk, rows[1].pk], [])


def test_notices_that_were_waiting_take_one_finding_together_and_are_then_reissued():
    make.live()
    (unrelated,) = sending.notices(1)
    sweep.send_email("unknown")
    arrived, *lost = (make.notice() for _ in range(3))
    reopen(restored())
    desk, log = Desk("supervisor"), {"evidence": "The mail server's log for that day."}
    assert "Record whether it arrived" in desk.read("/deliveries/?tab=attention")
    assert "1 of 2" in desk.do("deliveries.find", rows=[unrelated, arrived], arrived="yes", **log)
    assert "2 of 3" in desk.do("deliveries.find", rows=[arrived, *lost], arrived="no", **log)
    assert "2 of 4" in desk.do("deliveries.reissue", rows=[unrelated, arrived, *lost])
    assert fates(predecessor__isnull=False) == [GOES, GOES]


def test_a_sweep_waits_on_an_old_agreement_and_on_one_that_is_entered_again():
    sweep.switch_on("handoff")
    sweep.on_per_diem()
    reopen(restored())
    sweep.on_per_diem()
    sweep.daily()
    assert fates(kind="terminated") == [WAITS, WAITS]


def test_an_approval_a_message_and_a_reissue_that_are_done_again_wait():
    make.live()
    (refused,) = sending.notices(1)
    sweep.send_email("refused")
    review, message = make.submitted(), messages.approved()
    reopen(restored())
    desk = Desk("supervisor")
    desk.do("review.approve", review)
    desk.do("message.send", message)
    desk.do("delivery.reissue", refused, reason="The address works now.")
    assert fates(obstacle=Obstacle.RESTORED) == [WAITS] * 3
    assert fates(state="prepared") == []


def test_a_notice_that_was_first_stopped_for_another_reason_still_waits():
    agreement, desk = make.agreement(), Desk("supervisor")
    desk.do("recipient.place_hold", agreement.caregiver, **WHY)
    reopen(restored())
    stopped, desk = make.notice(agreement), Desk("supervisor")
    desk.do("recipient.clear_hold", agreement.caregiver, **WHY)
    desk.do("delivery.reissue", stopped)
    assert fates(predecessor=stopped) == [WAITS]


def test_one_choice_serves_for_later_issues_until_the_next_restore():
    make.live()
    reopen(restored())
    Desk("supervisor").do("repeat.send", make.notice())
    for expected in (GOES, WAITS):
        with make.past_the_guards():
            SendDelay.objects.all().delete()
        assert sweep.send_email("refused")
        if expected == WAITS:
            reopen(restored())
        Desk("supervisor").do("delivery.reissue", Delivery.objects.latest("pk"))
        assert fates()[-1] == expected


def test_a_reminder_that_falls_due_after_the_restore_goes():
    reopen(restored())
    again, new = (make.agreement(renewal_due=make.day(days)) for days in (60, 61))
    with later(1):
        tasks.tick()
    assert (fates(case=again.pk), fates(case=new.pk)) == ([WAITS], [GOES])


@pytest.mark.parametrize(("days", "expected"), [(30, WAITS), (31, GOES)])
def test_notices_wait_for_thirty_days_from_the_resume(days, expected):
    agreement = make.agreement(renewal_due=make.day(55))
    confirm(restore := restored())
    with later(20):
        make.resume(restore.release)
        with later(days):
            make.notice(agreement)
    assert fates(kind="continued") == [expected]


def test_a_state_supervisor_ends_the_wait_once_the_lost_work_is_entered():
    reopen(restore := restored())
    make.notice()
    Desk("state.lead").do("restore.caught_up", restore)
    make.notice()
    assert (fates(), len(listed())) == ([WAITS, GOES], 1)


def test_a_doubt_that_the_first_release_stored_still_stops_its_notice():
    doubted, other = make.agreements(2)
    with make.past_the_guards():
        PossibleRepeat.objects.create(case=doubted.case, kind="continued", ends_on=make.day(3))
    make.notice(doubted)
    make.notice(other)
    assert fates() == [WAITS, GOES]
