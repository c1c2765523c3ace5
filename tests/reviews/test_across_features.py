"""Where the lifecycle meets payments, the chain and imports."""

import pytest

from reviews.payments import jobs
from tests.support import cast, lifecycle, make, payments
from tests.support.desk import Desk, text
from tests.support.lifecycle import fresh, notices
from tests.support.sweep import office
from workbench.authority.models import OfficeGrant

pytestmark = pytest.mark.usefixtures("agency")


@pytest.mark.parametrize("send", [payments.released, payments.disbursed])
def test_a_new_caregiver_is_not_promised_a_month_that_went_to_the_former(send):
    (agreement,) = payments.calculated()
    send()
    form = Desk("supervisor").open("agreement.change_caregiver", agreement)
    last, this = (
        lifecycle.new_caregiver(first_month=f"{payments.month(n):%Y-%m}") for n in (-1, 0)
    )

    assert "has gone to the bank" in text(form.send(**last))
    assert form.send(**this).status_code == 302


def test_a_paper_review_does_not_stand_in_for_an_overdue_renewal_that_was_rescheduled():
    agreement = lifecycle.suspended_as_overdue(paper_due=make.day(50))
    for ahead in (20, 30):
        Desk("regional").do("review.reschedule", make.review(agreement), due_on=make.day(ahead))

    make.submitted(agreement, "paper")
    assert not fresh(agreement).is_reviewed

    make.notice(agreement)
    assert fresh(agreement).is_reviewed


@pytest.mark.parametrize(("due", "is_reviewed"), [(-6, False), (-5, True)])
def test_an_imported_suspension_with_no_review_left_overdue_can_be_lifted(due, is_reviewed):
    agreement = lifecycle.in_status("suspended", "review_overdue", renewal_due=make.day(due))
    assert fresh(agreement).is_reviewed == is_reviewed


def test_a_per_diem_that_was_imported_can_be_cleared_in_any_programme():
    (agreement,) = payments.calculated(per_diem_from=payments.month())
    desk = Desk("supervisor")
    assert "Record a per diem" in desk.read(agreement)
    form = desk.open("agreement.record_per_diem", agreement)

    assert "does not end agreements" in text(form.send(on=make.today()))
    assert form.send(on="").status_code == 302

    jobs.catch_up()
    assert payments.payment(agreement).amount == 600


@pytest.mark.parametrize("offset", [-3, 20])
def test_a_family_told_that_payments_continue_is_told_of_the_per_diem_that_ends_them(offset):
    per_diem = {"programme": "relative-rate", "per_diem_from": make.day(offset)}
    renewed = make.agreement(**per_diem)
    reinstated = lifecycle.in_status("suspended", "temporarily_absent", **per_diem)

    make.notice(renewed)
    Desk("regional").do("agreement.reinstate", reinstated, on=make.day(-5))

    assert [notice.kind for notice in notices(renewed)] == ["continued", "per_diem"]
    assert [notice.kind for notice in notices(reinstated)] == ["reinstated", "per_diem"]


def test_a_restricted_case_is_still_paid_after_a_transfer_out_of_its_finance_officers_reach():
    (agreement,) = payments.calculated()
    with make.past_the_guards():
        for username, code in (("finance", "ALDER"), ("finance2", "BIRCH")):
            grants = OfficeGrant.objects.filter(user=cast.person(username))
            grants.update(content_object=office(code))
    make.restrict(agreement, to=["regional", "caseworker", "finance"])

    code = "agreement.transfer"
    Desk("regional").do(code, agreement, **lifecycle.answers_to(code))

    assert payments.released(by="finance2").count == 1
