"""A batch's file is refused when one of its payments has become wrong since the release."""

from datetime import timedelta

import pgtrigger
import pytest

from deliveries.recipients.models import Recipient
from reviews.payments import jobs
from reviews.payments.models import Payment
from tests.support import make, older, payments
from tests.support.desk import Desk, action_url, text
from tests.support.payments import month

pytestmark = pytest.mark.usefixtures("agency")


def download(batch):
    return Desk("finance").get(f"{batch.get_absolute_url()}file/")


def suspend(agreement):
    on = month() + timedelta(days=10)
    Desk("supervisor").do("agreement.suspend", agreement, reason="temporarily_absent", on=on)


@pytest.mark.parametrize("was_downloaded", [False, True])
def test_a_file_with_a_blocked_month_is_refused_until_the_block_is_lifted(was_downloaded):
    blocked, other = payments.calculated(2)
    batch = payments.released()
    first = b"".join(download(batch)) if was_downloaded else None
    command = older.imported(blocked)

    refused = download(batch)

    assert refused.status_code == 409
    assert f"{blocked} {month():%Y-%m}" in text(refused)
    assert str(other) not in text(refused)
    assert command.get_absolute_url() in refused.text
    assert action_url("batch.withdraw", batch) in refused.text
    assert "Download the file" not in Desk("finance").read(batch)

    older.not_done(command)
    file = b"".join(download(batch))
    assert file.count(b"600.00") == 2
    assert first in (None, file)


@pytest.mark.parametrize(("payee_id", "why"), [("-55", "as a formula"), ("N/A", "a placeholder")])
def test_an_id_that_an_earlier_version_released_does_not_reach_the_bank(payee_id, why):
    payments.calculated()
    batch = payments.released()
    with (
        make.past_the_guards(),
        pgtrigger.ignore("payments.Payment:pinned", "payments.Payment:only_moves"),
    ):
        Payment.objects.filter(month=batch.month).update(payee_id=payee_id)

    assert why in text(download(batch))


def test_withdrawing_it_lets_the_others_be_paid():
    blocked, other = payments.calculated(2)
    batch = payments.released()
    older.imported(blocked)
    Desk("finance").do("batch.withdraw", batch, reason="One is blocked.", unpaid="on")

    file = b"".join(download(payments.released())).decode()

    assert (str(blocked) in file, str(other) in file) == (False, True)


def change_payee_id(agreement):
    with make.past_the_guards():
        Recipient.objects.update(payee_id="Q-9")
    payments.amend(agreement, "650.00")


CHANGES = [
    (change_payee_id, "now goes to another payee"),
    (suspend, "more than is now due"),
    (lambda agreement: payments.amend(agreement, "550.00"), "more than is now due"),
]


@pytest.mark.parametrize(("change", "why"), CHANGES)
def test_a_payment_that_has_become_wrong_stops_the_first_download(change, why):
    (agreement,) = payments.calculated()
    batch = payments.released()
    change(agreement)

    assert why in text(download(batch))
    jobs.catch_up()
    assert why in text(download(batch))
    assert "File downloaded" not in Desk("finance").read(batch)


def test_a_file_that_the_bank_may_have_stays_the_same_after_such_a_change():
    (agreement,) = payments.calculated()
    batch = payments.released()
    first = b"".join(download(batch))
    suspend(agreement)

    assert b"".join(download(batch)) == first


def test_a_raise_does_not_hold_up_the_file():
    (agreement,) = payments.calculated()
    batch = payments.released()
    payments.amend(agreement, "650.00")

    assert b",600.00," in b"".join(download(batch))


def test_an_open_batch_shows_the_months_unmatched_commands():
    payments.calculated()
    batch = payments.released()
    older.imported("TYPO-1")

    assert "TYPO-1" in Desk("finance").read(batch)


def test_money_that_the_family_repaid_is_not_taken_for_an_overpayment():
    recovery = payments.recovery("450.00")
    Desk("finance").do("adjustment.record_receipt", recovery, amount=150, received_on=make.today())
    payments.amend(recovery.agreement, "600.00")
    jobs.catch_up()
    payments.resolved(recovery.agreement.adjustments.get(stage="open"), "top_up")
    batch = payments.released()
    payments.amend(recovery.agreement, "620.00")

    assert b"top_up" in b"".join(download(batch))
