"""A payment that the bank returned goes again, to the payee id that two officers agree on."""

import pytest
from django.urls import reverse

from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment
from tests.support import make, payments, seals
from tests.support.desk import Desk, action_url, text

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def returned(agency):
    (agreement,) = payments.calculated(payee_id="OLD-1", recipient="Ada Example")
    payments.disbursed()
    Desk("finance").do("payment.return", payments.payment(agreement), reason="No such account.")
    return Adjustment.objects.get()


def propose(adjustment, **answers):
    form = Desk("finance").open("adjustment.propose", adjustment)
    return form.send(**{"resolution": "reissue", "note": "They sent a new form.", **answers})


def approve(adjustment):
    Desk("finance2").do("adjustment.approve", adjustment)
    return Payment.objects.get(resolves=adjustment)


def change_caregiver(adjustment, offset, name="Ada Example"):
    Desk("supervisor").do(
        "agreement.change_caregiver",
        adjustment.agreement,
        name=name,
        payee_id="NEW-2",
        postal_address="1 Example Road",
        first_month=f"{payments.month(offset):%Y-%m}",
    )
    jobs.catch_up()


def test_the_second_officer_sees_both_ids_and_the_bank_gets_the_corrected_one(returned):
    assert propose(returned, payee_id=" NEW\u200b\u20111 ").status_code == 302

    page = Desk("finance2").read(action_url("adjustment.approve", returned))
    assert "Returned fromAda Example OLD-1 Pay again toAda Example NEW-1" in page
    assert "record still has the payee ID OLD-1" in page
    approve(returned)
    for amount in ("610.00", "600.00"):
        payments.amend(returned.agreement, amount)
        jobs.catch_up()

    file = Desk("finance").get(reverse("batch_file", args=[payments.released().pk]))
    assert b"reissue,NEW-1,Ada Example,600.00" in b"".join(file)
    assert seals.said() == []


def test_a_later_top_up_of_that_month_does_not_go_to_the_refused_id(returned):
    propose(returned, payee_id="NEW-1")
    approve(returned)
    payments.disbursed()
    payments.amend(returned.agreement, "650.00")
    jobs.catch_up()

    assert approve(payments.proposed(Adjustment.objects.get(stage="open"))).payee_id == "NEW-1"


def test_a_later_caregiver_of_the_same_name_is_named_but_not_taken_for_the_same_person(returned):
    change_caregiver(returned, 0)

    page = Desk("finance").open("adjustment.propose", returned).page
    assert 'value="OLD-1"' in page.text
    assert "The current caregiver is Ada Example (NEW-2)" in text(page)


def test_with_no_id_given_a_reissue_goes_to_the_months_own_caregiver(returned):
    change_caregiver(returned, 0)
    propose(returned)

    assert approve(returned).payee_id == "OLD-1"


def test_a_later_caregivers_id_is_shown_with_that_caregivers_name(returned):
    change_caregiver(returned, 0, "Someone Else")
    propose(returned, payee_id="new-2")

    assert "Pay again toSomeone Else NEW-2" in Desk("finance2").read(returned)
    assert approve(returned).payee_name == "Someone Else"


@pytest.mark.parametrize(
    ("payee_id", "fault"),
    [("-55", "formula"), ("N/A", "placeholder"), ("other-9", "another caregiver")],
)
def test_an_id_that_cannot_be_this_familys_is_refused(returned, payee_id, fault):
    make.agreement(payee_id="OTHER-9")

    assert fault in text(propose(returned, payee_id=payee_id))
    assert propose(returned, payee_id=payee_id, resolution="write_off").status_code == 302


def test_an_id_that_another_family_was_given_meanwhile_cannot_be_approved(returned):
    propose(returned, payee_id="NEW-1")
    form = Desk("finance2").open("adjustment.approve", returned)
    make.agreement(payee_id="NEW-1")

    assert "another caregiver" in text(form.send())


def test_a_proposal_cannot_be_approved_once_the_month_has_another_caregiver(returned):
    propose(returned, payee_id="NEW-1")
    form = Desk("finance2").open("adjustment.approve", returned)
    change_caregiver(returned, -1, "Someone Else")

    assert "payee has changed since this was proposed" in text(form.send())
    Desk("finance2").do("adjustment.turn_down", returned, reason="Out of date.")
    propose(returned)
    assert approve(returned).payee_id == "NEW-2"
    assert seals.said() == []


def test_an_approved_reissue_is_never_redirected_to_an_id_that_nobody_approved(returned):
    propose(returned, payee_id="NEW-1")
    reissue = approve(returned)

    change_caregiver(returned, -1, "Someone Else")

    assert Payment.objects.get(kind="reissue") == reissue
    assert Payment.objects.get(kind="reissue").state == "void"
    reopened = Adjustment.objects.get(stage="open")
    assert (reopened.amount, reopened.is_return) == (600, True)


def test_a_return_whose_write_off_has_lapsed_can_be_reissued(returned):
    payments.resolved(returned, "write_off")

    for amount in ("0.00", "600.00"):
        payments.amend(returned.agreement, amount)
        jobs.catch_up()

    assert Adjustment.objects.get(stage="open").is_return


def test_a_proposal_cannot_be_approved_once_its_id_is_a_later_caregivers(returned):
    propose(returned, payee_id="NEW-2")
    change_caregiver(returned, 0, "Someone Else")

    assert "payee has changed" in Desk("finance2").read(action_url("adjustment.approve", returned))


def test_the_second_officer_is_told_that_the_payee_has_died(returned):
    propose(returned)
    caregiver = returned.agreement.caregiver
    Desk("supervisor").do("recipient.record_death", caregiver, death="estate", reason="A letter.")

    assert "OLD-1 Has died" in Desk("finance2").read(action_url("adjustment.approve", returned))
