"""What people are told while a payment is on its way to the payer."""

import pytest
from django.urls import reverse

from deliveries.payer import attempts
from deliveries.payer.attempts import AttemptResult
from deliveries.payer.codes import AttemptOutcome
from tests.support import payments
from tests.support.desk import Desk, records_in
from tests.support.payer import LEASE, admitted, run

FAILING = "The payer is failing"


def test_no_page_calls_a_payment_due_once_it_is_on_its_way(payer):
    payment, finance = payments.payment(), Desk("finance")
    admitted(payment)
    why = f"{reverse('why', args=[payment.agreement_id])}?month={payment.month:%Y-%m}"

    assert "Monthly payment On its way to the payer" in finance.read(payment)
    assert "Monthly payment Due" not in finance.read(payment)
    for page in (payment.agreement, "/payments/", why):
        assert "On its way to the payer" in finance.read(page)
    assert "has not released" not in finance.read(why)


@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        (AttemptOutcome.UNAVAILABLE, 503),
        (AttemptOutcome.AMBIGUOUS, None),
        (AttemptOutcome.DENIED, 401),
    ],
)
def test_home_counts_every_payment_that_waits_behind_a_failing_payer(payer, outcome, status):
    waiting = [admitted(payments.payment(each)).pk for each in payments.calculated(3)]
    finance, admin = Desk("finance"), Desk("admin")
    assert "3 Transfers on their way to the payer" in finance.read("/")
    assert "payer is failing" not in finance.read("/") + admin.read("/")

    (command,) = attempts.claim(1, lease=LEASE)
    attempts.finish({(command.pk, command.tries): AttemptResult(outcome, "", status)})

    assert "3 Transfers delayed by the payer" in finance.read("/")
    assert records_in(finance.get("/commands/?tab=delayed")) == waiting
    assert FAILING in admin.read("/")

    if outcome == AttemptOutcome.DENIED:
        finance.do("command.resume")
    run()
    assert "payer" not in finance.read("/") + admin.read("/")
