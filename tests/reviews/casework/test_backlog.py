"""A family does not pay for the time that the agency takes over its findings."""

import pytest

from tests.support import cast, lifecycle, make, sweep
from tests.support.desk import Desk, records_in, text
from tests.support.sweep import local
from workbench.authority.models import Office

pytestmark = pytest.mark.usefixtures("agency")


def passed_up():
    desks = ("regional", "state.lead")
    return [records_in(Desk(name).get("/reviews/?tab=passed_up")) for name in desks]


def test_findings_that_wait_are_passed_up_one_office_every_fourteen_days(time_machine):
    time_machine.move_to(local("2031-06-01", 23, 50))
    waits, no_approver = make.submitted(), make.submitted(make.agreement(office="BIRCH"))
    both = [waits.pk, no_approver.pk]

    time_machine.move_to(local("2031-06-15", 23, 50))
    assert passed_up() == [[no_approver.pk], []]
    assert "the office above has been asked" not in Desk("supervisor").read(waits)

    time_machine.move_to(local("2031-06-16", 0, 1))
    assert passed_up() == [both, [no_approver.pk]]
    assert "the office above has been asked" in Desk("supervisor").read(waits)
    assert "Passed up to you" in Desk("regional").read("/")

    time_machine.move_to(local("2031-06-30", 0, 1))
    assert passed_up() == [both, both]
    Desk("supervisor").do("review.approve", waits)


@pytest.mark.parametrize(
    ("late", "code", "reason"),
    [
        (lambda: sweep.overdue()[0], "agreement.suspend", "review_overdue"),
        (sweep.suspended, "agreement.terminate", "suspension_lapsed"),
    ],
)
def test_nobody_stops_payments_for_lateness_while_findings_await_approval(late, code, reason):
    review, desk = make.submitted(late()), Desk("supervisor")

    refused = desk.open(code, review.agreement).send(reason=reason, on=make.today())

    assert (refused.status_code, "delay is not the family's" in text(refused)) == (422, True)
    desk.do("review.return", review, reason="Unsigned")
    desk.do(code, review.agreement, reason=reason, on=make.today())


def test_waiting_findings_promise_nothing_to_a_family_that_is_already_suspended(time_machine):
    active, suspended = make.submitted(), make.submitted(lifecycle.suspended_as_overdue())
    time_machine.move_to(local(make.day(20)))
    desk = Desk("supervisor")
    assert "payments will not stop" in desk.read(active)
    assert "payments will not stop" not in desk.read(suspended)
    assert "Payments stay suspended until the findings are decided" in desk.read(suspended)


def test_findings_at_the_state_office_are_not_said_to_go_to_an_office_above(time_machine):
    review = make.submitted()
    answers = {"office": Office.objects.get(code="STATE").pk, "owner": cast.person("state.lead").pk}
    Desk("state.lead").do("agreement.transfer", review.agreement, **answers)
    time_machine.move_to(local(make.day(20)))
    page = Desk("state.lead").read(review)
    assert ("have waited since" in page, "office above" in page) == (True, False)
