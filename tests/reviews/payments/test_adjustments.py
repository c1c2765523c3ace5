import pytest

from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment
from tests.support import cast, payments
from tests.support.desk import Desk, action_url, text
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.dashboard.tiles import counted_tiles

pytestmark = pytest.mark.usefixtures("agency")


def amend(adjustment, amount):
    payments.amend(adjustment.agreement, amount)
    jobs.catch_up()


def adjustments():
    return list(Adjustment.objects.order_by("pk").values_list("amount", "stage"))


def test_a_top_up_needs_a_second_person_and_is_released_like_any_payment():
    adjustment, finance = payments.adjustment("650.00"), Desk("finance")

    page = finance.do("adjustment.propose", adjustment, resolution="top_up", note="Backdated")
    assert "another finance officer must approve it" in page
    assert "Open its new payment" in Desk("finance2").do("adjustment.approve", adjustment)

    assert payments.disbursed().total == 50
    assert "Due in all$650.00" in (page := finance.read(adjustment))
    assert "Paid or to be paid$650.00" in page
    assert adjustments() == [(50, "resolved")]


@pytest.mark.parametrize(
    ("amount", "fits", "does_not"), [("650", "top_up", "recovery"), ("550", "recovery", "top_up")]
)
def test_a_resolution_must_fit_the_way_that_the_money_is_owed(amount, fits, does_not):
    form = Desk("finance").open("adjustment.propose", payments.adjustment(amount))

    assert form.send(resolution=does_not, note="Why").status_code == 422
    assert form.send(resolution="reissue", note="Why").status_code == 422
    assert form.send(resolution=fits, note="Why").status_code == 302


def test_a_proposal_that_is_turned_down_can_be_made_again():
    adjustment = payments.proposed(resolution="write_off")

    page = Desk("finance2").do("adjustment.turn_down", adjustment, reason="The family is owed it.")

    assert "The family is owed it." in page
    assert payments.proposed(adjustment).resolution == "top_up"


def test_a_further_change_stops_an_approval_and_supersedes_the_adjustment():
    adjustment = payments.proposed()
    form = Desk("finance2").open("adjustment.approve", adjustment)

    payments.amend(adjustment.agreement, "620.00")
    assert "has to be recalculated first" in text(form.send())
    jobs.catch_up()

    assert adjustments() == [(50, "superseded"), (20, "open")]
    assert form.send().status_code == 409


def test_a_top_up_that_has_not_gone_is_voided_when_it_is_no_longer_owed():
    adjustment = payments.adjustment("650.00")
    payments.resolved(adjustment, "top_up")

    amend(adjustment, "680.00")
    assert adjustments() == [(50, "resolved"), (30, "open")]
    amend(adjustment, "610.00")

    assert adjustments() == [(50, "superseded"), (30, "superseded"), (10, "open")]
    assert Payment.objects.get(kind="top_up").state == "void"


@pytest.mark.parametrize("resolution", ["recovery", "write_off"])
def test_undoing_an_overpayment_that_was_never_repaid_owes_the_family_nothing(resolution):
    adjustment = payments.adjustment("500.00")
    payments.resolved(adjustment, resolution)

    amend(adjustment, "600.00")

    assert adjustments() == [(-100, "resolved")]


def test_a_returned_payment_is_reissued_once_each_time_that_it_comes_back():
    payment, finance = payments.payment(), Desk("finance")
    payments.disbursed()

    for _return in range(2):
        page = finance.do("payment.return", payment, reason="The account is closed.")
        assert "Owed to the family$600.00" in page
        assert "Only a payment that was paid" in finance.read(action_url("payment.return", payment))
        payments.resolved(Adjustment.objects.get(payment=payment), "reissue")
        payment = payments.disbursed().lines.get().payment
        assert (payment.kind, payment.amount) == ("reissue", 600)

    assert adjustments() == [(600, "resolved")] * 2


def test_a_reissue_pays_what_is_due_now_and_not_what_was_returned():
    adjustment = payments.adjustment("450.00")

    Desk("finance").do("payment.return", adjustment.payment, reason="The account is closed.")

    assert adjustments() == [(-150, "superseded"), (450, "open")]


def test_the_home_pages_counts_leave_out_ones_own_proposals():
    payments.proposed()
    payments.calculated(2)

    def counts(username):
        access = AccessContext.of(Actor.of(cast.person(username)))
        return {str(tile.label): count for tile, count in counted_tiles(access) if count != "0"}

    assert counts("finance") == {"Payments ready to release": "2"}
    assert counts("finance2") == {"Payments ready to release": "2", "Adjustments to approve": "1"}
