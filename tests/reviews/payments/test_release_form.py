"""What the release forms show, and what happens when that changes while they are open."""

import pytest

from deliveries.payer.models import Admission
from reviews.payments import jobs
from reviews.payments.models import Batch, Month
from tests.support import make, older, payer, payments
from tests.support.desk import Desk, text, token_in
from tests.support.payments import month

pytestmark = pytest.mark.usefixtures("agency")


def release_form():
    return Desk("finance").open("batch.release", Month.of(month()))


def download(batch):
    return Desk("finance").get(f"{batch.get_absolute_url()}file/")


def change_caregiver(agreement):
    """Give the agreement another's caregiver from last month on, and return that caregiver."""
    caregiver = make.agreement(payable_from=month(0)).caregiver
    answers = {"known": caregiver.payee_id, "first_month": f"{month():%Y-%m}"}
    Desk("supervisor").do("agreement.change_caregiver", agreement, **answers)
    return caregiver


def test_a_batch_is_not_released_to_a_payee_that_its_form_did_not_show():
    changed, _other = payments.calculated(2)
    former, form = changed.caregiver, release_form()
    assert former.payee_id in text(form.page)
    caregiver = change_caregiver(changed)
    jobs.catch_up()

    refused = form.send(count=2, total=1200)

    assert refused.status_code == 409
    assert (
        f"{changed} was $600.00 to {former.name} ({former.payee_id}), "
        f"and is now $600.00 to {caregiver.name} ({caregiver.payee_id})."
    ) in text(refused)
    assert not Batch.objects.exists()
    form.token = token_in(refused)
    assert form.send(count=2, total=1200).status_code == 302
    assert caregiver.payee_id.encode() in b"".join(download(Batch.objects.get()))


def test_nor_does_it_go_to_a_payer():
    with payer.payer_server():
        (changed,) = payments.calculated()
        form = release_form()
        caregiver = change_caregiver(changed)
        jobs.catch_up()

        assert f"is now $600.00 to {caregiver.name}" in text(form.send(count=1, total=600))
        assert not Admission.objects.exists()


def test_one_payment_cannot_take_the_place_of_another_of_the_same_amount():
    blocked, _other = payments.calculated(2)
    form = release_form()
    older.imported(blocked)
    (added,) = payments.calculated()

    said = text(form.send(count=2, total=1200))

    assert f"{blocked} is no longer ready." in said
    assert f"{added} has become ready: $600.00 to {added.caregiver.name}" in said
    assert not Batch.objects.exists()


def test_a_case_that_was_restricted_meanwhile_is_not_named():
    hidden, _other = payments.calculated(2)
    form = release_form()
    make.restrict(hidden, to=["supervisor"])

    refused = form.send(count=1, total=600)

    assert refused.status_code == 409
    assert str(hidden) not in refused.text


@pytest.mark.parametrize("is_recalculated", [False, True])
def test_a_single_release_says_that_the_caregiver_changed(is_recalculated):
    (agreement,) = payments.calculated()
    form = Desk("finance").open("payment.release", payments.payment(agreement))
    caregiver = change_caregiver(agreement)
    if is_recalculated:
        jobs.catch_up()

    refused = form.send()

    assert refused.status_code == 409
    assert caregiver.payee_id in text(refused)
    assert not Batch.objects.exists()


def test_the_months_unmatched_commands_are_shown_before_money_goes():
    (agreement,) = payments.calculated()
    older.imported("TYPO-1")
    older.not_done(older.imported("TYPO-2"))
    older.imported("-", reference=f"TYPO-3/{month(-2):%Y-%m}")
    finance = Desk("finance")
    single = finance.open("payment.release", payments.payment(agreement))

    for page in (text(release_form().page), text(single.page)):
        assert "1 payment from the old system for this month matches no agreement" in page
        assert [name in page for name in ("TYPO-1", "TYPO-2", "TYPO-3")] == [True, False, False]


def test_the_forms_name_a_payee_who_has_died():
    dead, living = payments.calculated(2)
    assert "having died" not in text(release_form().page)
    Desk("supervisor").do("recipient.record_death", dead.caregiver, death="nobody", reason="Told.")

    page = text(release_form().page)
    assert "having died" in page
    assert (f"{dead}, " in page, f"{living}, " in page) == (True, False)
    assert "Has died" in text(Desk("finance").open("payment.release", payments.payment(dead)).page)
