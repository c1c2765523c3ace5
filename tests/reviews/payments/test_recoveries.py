"""Money counts as repaid only by a receipt, and a write-off lasts only as long as its gap."""

import pytest

from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment, RecoveryReceipt
from tests.support import make, payments, seals
from tests.support.desk import Desk, action_url, records_in, text

pytestmark = pytest.mark.usefixtures("agency")


def amend(adjustment, amount):
    payments.amend(adjustment.agreement, amount)
    jobs.catch_up()


def unresolved():
    found = Adjustment.objects.filter(stage__in=["open", "proposed"])
    return list(found.values_list("amount", flat=True))


def receive(recovery, amount, **answers):
    answers = {"amount": amount, "received_on": make.today(), **answers}
    return Desk("finance").do("adjustment.record_receipt", recovery, **answers)


@pytest.mark.parametrize(("repaid", "owed_back"), [(None, []), ("250", [250]), ("600", [600])])
def test_a_reinstated_family_is_owed_only_what_it_repaid(repaid, owed_back):
    (agreement,), first = payments.calculated(), payments.month()
    payments.disbursed()
    lead = Desk("state.lead")
    lead.do("agreement.suspend", agreement, reason="temporarily_absent", on=first, note="Away.")
    jobs.catch_up()
    recovery = Adjustment.objects.get()
    payments.resolved(recovery, "recovery")
    if repaid:
        receive(recovery, repaid)

    lead.do("agreement.reinstate", agreement, on=first, note="They never left.")
    jobs.catch_up()

    assert unresolved() == owed_back
    assert records_in(Desk("finance").get("/payments/adjustments/?tab=collect")) == []
    assert seals.said() == []


def test_a_recovery_is_to_collect_until_its_receipts_add_up():
    recovery, finance = payments.recovery("450.00"), Desk("finance")
    assert "Adjustment To collect" in finance.read(recovery)
    assert "1 Recoveries to collect" in finance.read("/")
    assert "Recovery To collect" in finance.read(recovery.agreement)

    page = receive(recovery, "$100", reference="Check 1041")
    assert all(words in page for words in ("Still to collect$50.00", "Check 1041"))
    page = receive(recovery, "50")

    assert "Adjustment Repaid" in page
    assert "Recoveries to collect" not in finance.read("/")
    assert "repaid in full" in finance.read(action_url("adjustment.record_receipt", recovery))
    assert unresolved() == []


@pytest.mark.parametrize(
    ("answers", "fault"),
    [
        ({"amount": "50.01"}, "Only $50.00 of this recovery has not been repaid"),
        ({"amount": "0"}, "above zero"),
        ({"received_on": "2199-01-01"}, "no later than"),
        ({"received_on": "2001-01-01"}, "no earlier than"),
        ({"amount": "20", "reference": "check 7"}, "already recorded"),
    ],
)
def test_a_receipt_that_cannot_be_true_is_refused(answers, fault):
    recovery = payments.recovery("530.00")
    receive(recovery, "20", reference="Check 7")
    form = Desk("finance").open("adjustment.record_receipt", recovery)
    sound = {"amount": "50", "received_on": make.today()}

    assert fault in text(form.send(**sound | answers))
    assert form.send(**sound).status_code == 302


def test_two_officers_cannot_both_record_one_check():
    recovery = payments.recovery("450.00")
    form = Desk("finance2").open("adjustment.record_receipt", recovery)
    receive(recovery, "50")

    assert form.send(amount="50", received_on=make.today()).status_code == 409


def test_money_that_arrives_after_the_overpayment_was_undone_is_owed_back():
    recovery = payments.recovery("450.00")
    amend(recovery, "600.00")
    assert "Adjustment No longer collected" in Desk("finance").read(recovery)

    receive(recovery, "150")

    assert unresolved() == [150]


def test_a_canceled_receipt_takes_back_the_top_up_that_it_caused():
    recovery = payments.recovery("450.00")
    receive(recovery, "150")
    amend(recovery, "550.00")
    payments.resolved(Adjustment.objects.get(stage="open"), "top_up")

    page = Desk("finance").do(
        "adjustment.cancel_receipt",
        recovery,
        receipt=RecoveryReceipt.objects.get().pk,
        reason="The check bounced.",
    )

    assert "Still to collect$50.00" in page
    assert Payment.objects.get(kind="top_up").state == "void"
    assert unresolved() == []
    assert seals.said() == []


def test_what_cannot_be_collected_goes_back_to_two_officers():
    recovery = payments.recovery("450.00")
    receive(recovery, "100")

    page = Desk("finance").do("adjustment.stop_collecting", recovery, reason="They have moved.")

    assert "Overpaid$50.00" in page
    assert unresolved() == [-50]
    assert seals.said() == []


def test_an_overpayment_that_the_bank_returns_is_no_longer_collected():
    recovery = payments.recovery("450.00")
    receive(recovery, "100")

    Desk("finance").do("payment.return", recovery.payment, reason="The account is closed.")

    assert unresolved() == [550]
    assert Adjustment.objects.get(pk=recovery.pk).remaining == 0


@pytest.mark.parametrize("worker_keeps_up", [True, False])
def test_a_write_off_does_not_swallow_a_later_gap(time_machine, worker_keeps_up):
    time_machine.move_to("2031-02-10 18:00 +0000")
    (agreement,) = payments.calculated(monthly_amount="750.00")
    payments.disbursed()
    payments.amend(agreement, "950.00")
    jobs.catch_up()
    written_off = Adjustment.objects.get()
    payments.resolved(written_off, "write_off")

    payments.amend(agreement, "750.00")
    if worker_keeps_up:
        jobs.catch_up()
    payments.amend(agreement, "905.00", payments.month().replace(day=16))
    jobs.catch_up()

    assert unresolved() == [80]
    assert "Adjustment No longer applies" in Desk("finance").read(written_off)
    assert seals.said() == []


@pytest.mark.parametrize(
    ("written_off_at", "then", "left"),
    [
        ("500", ["450"], [-50]),
        ("500", ["550"], []),
        ("500", ["550", "500"], [-50]),
        ("500", ["600", "500"], [-100]),
        ("500", ["650"], [50]),
        ("650", ["700"], [50]),
        ("650", ["590", "650"], [50]),
    ],
)
def test_of_a_month_that_paid_600_this_is_left_after_a_write_off(written_off_at, then, left):
    adjustment = payments.adjustment(written_off_at)
    payments.resolved(adjustment, "write_off")

    for amount in then:
        amend(adjustment, amount)

    assert unresolved() == left


def test_an_agency_with_nothing_to_confirm_has_no_tab_for_it():
    recovery, finance = payments.recovery(), Desk("finance")
    assert "To confirm" not in finance.read("/payments/adjustments/")

    with make.past_the_guards():
        Adjustment.objects.filter(pk=recovery.pk).update(is_unconfirmed=True)
    assert "To confirm" in finance.read("/payments/adjustments/")
