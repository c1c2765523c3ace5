"""Identifiers that 0.1.0 let in, which must not reach the bank."""

from importlib import import_module

import pgtrigger
import pytest
from django.db.migrations.loader import MigrationLoader

from deliveries.recipients.models import Recipient
from reviews.payments import jobs
from reviews.payments.batches.views import file_of
from reviews.payments.models import Payment
from tests.support import make, payments
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.files import records
from tests.support.lifecycle import new_caregiver
from workbench.authority.models import Case

pytestmark = pytest.mark.usefixtures("agency")


def stored(*, reference=None, payee_id=None, **columns):
    agreement = make.agreement(payable_from=payments.month(), **columns)
    with make.past_the_guards():
        if reference:
            Case.objects.filter(pk=agreement.pk).update(reference=reference)
        if payee_id:
            Recipient.objects.filter(pk=agreement.caregiver_id).update(payee_id=payee_id)
    jobs.catch_up()
    return agreement


def released_agreements():
    lines = payments.released().lines
    return sorted(lines.values_list("payment__agreement", flat=True))


@pytest.mark.parametrize(
    ("identifier", "badge", "reason"),
    [
        ({"payee_id": "N/A"}, "Payee ID is a placeholder", "not a real ID"),
        ({"payee_id": "\u200b"}, "Payee ID is a placeholder", "not a real ID"),
        ({"payee_id": "-"}, "Payee ID is a placeholder", "not a real ID"),
        ({"payee_id": "-55"}, "Payee ID looks like a formula", "would run its payee ID"),
        ({"payee_id": "\uff1d55"}, "Payee ID looks like a formula", "would run its payee ID"),
        ({"reference": "+7"}, "Reference looks like a formula", "would run its reference"),
    ],
)
def test_a_stored_id_that_the_bank_cannot_use_blocks_its_payment(identifier, badge, reason):
    bad, good = stored(**identifier), stored(payee_id="NA-55")
    finance = Desk("finance")

    refused = finance.get(action_url("payment.release", payments.payment(bad)))
    assert not token_in(refused)
    assert reason in text(refused)
    assert badge in finance.read(bad)
    assert released_agreements() == [good.pk]


def test_giving_the_real_id_unblocks_it():
    agreement = stored(payee_id="N/A")
    answers = new_caregiver(payee_id="REAL-1", first_month=f"{payments.month():%Y-%m}")
    Desk("supervisor").do("agreement.change_caregiver", agreement, **answers)
    jobs.catch_up()
    assert released_agreements() == [agreement.pk]
    assert Payment.objects.get(state="released").payee_id == "REAL-1"


def test_a_child_stored_under_three_spellings_of_one_reference_is_paid_once():
    family = {"subject": "Ash Vale", "recipient": "Jo Vale"}
    first, *repeats = (stored(reference=r, **family) for r in ("ZW\u200b-1", "ZW-1", "ZW\u20111"))
    another_child = stored(reference="ZW\u20131")

    assert released_agreements() == [first.pk, another_child.pk]
    assert payments.figures()["count"] == 0
    page = Desk("supervisor").read(repeats[0])
    assert "Duplicate agreement" in page
    assert "This child and caregiver may be paid twice" in page


def test_a_file_that_was_released_with_such_an_id_stays_as_it_was():
    agreement = stored()
    batch = payments.released()
    with make.past_the_guards():
        Case.objects.filter(pk=agreement.pk).update(reference="-55")
    assert b",'-55," in b"".join(file_of(batch))


def test_a_file_that_would_pay_one_child_under_two_spellings_is_refused():
    first, repeat = (stored(subject="Ash Vale") for _ in range(2))
    batch = payments.released()
    with make.past_the_guards():
        Case.objects.filter(pk=repeat.pk).update(reference=f"{first}\u200b")

    refused = text(Desk("finance").get(f"{batch.get_absolute_url()}file/"))
    assert refused.count("has the same reference") == 1


def test_a_stored_id_with_stray_characters_reaches_the_bank_without_them():
    as_typed = "ZW\u200b\u20117"
    calculated_before = stored(payee_id=as_typed)
    stored(payee_id="ZW\u200b\u20118")
    apps = MigrationLoader(None).project_state(("payments", "0007_names_out_of_payee_ids")).apps
    unpinned = pgtrigger.ignore("payments.Payment:pinned", "payments.Payment:only_moves")
    with make.past_the_guards(), unpinned:
        Payment.objects.filter(agreement=calculated_before).update(payee_id=as_typed)
        import_module("reviews.payments.migrations.0008_pay_clean_ids").queue_months(apps, None)
    jobs.catch_up()
    lines = records(b"".join(file_of(payments.released())).decode("utf-8-sig"))
    assert sorted(line["payee_id"] for line in lines) == ["ZW-7", "ZW-8"]


def test_a_reissue_goes_to_the_normal_form_of_a_stored_id():
    agreement = stored(payee_id="AB\u200b\u20117")
    payments.disbursed()
    Desk("finance").do("payment.return", payments.payment(agreement), reason="No such account.")

    payments.resolved(agreement.adjustments.get(), "reissue")

    assert payments.payment(agreement, kind="reissue").payee_id == "AB-7"
