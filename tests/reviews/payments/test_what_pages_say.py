"""The payment pages claim no more than is known, and their figures add up."""

from decimal import Decimal

import pytest
from django.urls import reverse

from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment
from tests.support import make, payments, restores
from tests.support.desk import Desk, action_url, records_in

pytestmark = pytest.mark.usefixtures("agency")

MAY_HAVE_PAID = "The bank may have paid this batch"


def missing():
    return records_in(Desk("finance").get(reverse("payments_missing", args=[payments.month()])))


def test_a_withdrawn_batch_does_not_show_what_a_later_batch_paid():
    payments.calculated()
    withdrawn, finance = payments.released(), Desk("finance")
    finance.do("batch.withdraw", withdrawn, reason="Wrong account", unpaid="on")
    paid = payments.disbursed()

    for batch, is_paid in ((withdrawn, False), (paid, True)):
        exported = b"".join(finance.get(f"{batch.get_absolute_url()}?export=csv")).decode()
        for shown in (finance.read(batch), exported):
            assert ("Paid" in shown, "Withdrawn" in shown) == (is_paid, not is_paid)


def test_after_a_restore_a_batch_that_was_open_says_that_the_bank_may_have_paid_it():
    payments.calculated()
    batch = payments.released()
    assert MAY_HAVE_PAID not in Desk("finance").read(batch)

    restore, finance = restores.restored(), Desk("finance")
    assert MAY_HAVE_PAID in finance.read(batch)
    restores.reopen(restore)

    assert "Give the file to the bank" not in finance.read(batch)
    for page in (batch, action_url("batch.withdraw", batch)):
        assert MAY_HAVE_PAID in finance.read(page)
    assert MAY_HAVE_PAID not in finance.do("batch.disburse", batch)
    payments.calculated()
    assert MAY_HAVE_PAID not in finance.read(payments.released())


def test_the_months_figures_include_what_was_returned():
    first, _second = payments.calculated(2)
    payments.disbursed()
    finance = Desk("finance")
    finance.do("payment.return", payments.payment(first), reason="The account is closed.")

    page = finance.read("/payments/")
    assert "1 Paid$600.00 1 Returned$600.00" in page
    assert "In all: 2 payments, $1,200.00" in page

    payments.resolved(Adjustment.objects.get(), "reissue")
    page = finance.read("/payments/")
    assert "1 Due$600.00" in page
    assert "In all: 3 payments, $1,800.00. Without what was returned: $1,200.00" in page


@pytest.mark.parametrize(
    ("start", "monthly_amount", "per_diem", "due"),
    [
        ("2026-12-17", "1000.00", "", "483.87"),
        ("2026-12-31", "100.00", "", "3.23"),
        ("2026-03-14", "0.00", "", None),
        ("2026-12-31", "0.10", "", None),
        ("2026-12-31", "0.15", "", None),
        ("2026-12-31", "0.16", "", "0.01"),
        ("2026-03-14", "0.10", "2026-12-02", None),
        ("2026-12-10", "701.25", "2026-12-20", "226.21"),
        ("2026-03-14", "600.00", "2026-12-01", None),
        ("2026-03-14", "620.00", "", "620.00"),
    ],
)
def test_a_month_is_missing_only_if_something_is_due(
    time_machine, start, monthly_amount, per_diem, due
):
    time_machine.move_to("2027-01-10 18:00 +0000")
    payee_id = "000123456789012345678"
    agreement = make.agreement(
        start_date=start,
        monthly_amount=monthly_amount,
        per_diem_from=per_diem,
        payee_id=payee_id,
        payable_from=payments.month(),
    )
    assert missing() == [agreement.pk]

    jobs.catch_up()

    written = Payment.objects.filter(month=payments.month())
    assert [(each.amount, each.payee_id) for each in written] == (
        [(Decimal(due), payee_id)] if due else []
    )
    assert missing() == []
    with make.past_the_guards():
        written.update(state="void")
    assert missing() == ([agreement.pk] if due else [])
