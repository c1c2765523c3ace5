import json
from decimal import Decimal

import pytest

from deliveries.legacy_commands.models import OlderCommand
from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment
from tests.support import make, older, payer, payments
from tests.support.browser import assert_accessible
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.older import EVIDENCE

pytestmark = pytest.mark.usefixtures("agency")

PAID = '{"status": "paid"}'


@pytest.fixture
def agreement():
    return payments.calculated()[0]


def can_release(agreement):
    jobs.catch_up()
    page = Desk("finance").get(action_url("payment.release", payments.payment(agreement)))
    assert payments.figures()["count"] == bool(token_in(page))
    return bool(token_in(page))


def test_quarantine_blocks_its_own_month_until_two_people_prove_it_not_done(agreement):
    assert can_release(agreement)
    command = older.imported(str(agreement).lower())
    assert not can_release(agreement)

    Desk("release").do("older.not_done", command, **EVIDENCE)
    assert not can_release(agreement)
    assert Desk("release").get(action_url("older.approve", command)).status_code == 403

    Desk("release2").do("older.approve", command)
    assert can_release(agreement)

    Desk("release").do("older.quarantine", command, **EVIDENCE)
    assert not can_release(agreement)
    assert command.classifications.count() == 3


def test_a_month_stays_blocked_while_any_of_its_commands_is_unresolved(agreement):
    first, second = older.imported(agreement), older.imported(agreement)
    older.not_done(first)
    assert not can_release(agreement)
    older.not_done(second)
    assert can_release(agreement)


def test_quarantine_holds_back_the_repair_of_its_month(agreement):
    command = older.imported(agreement)
    payments.amend(agreement, "650.00")
    jobs.catch_up()
    assert payments.payment(agreement).amount == Decimal("600.00")

    older.not_done(command)
    jobs.catch_up()
    assert payments.payment(agreement).amount == Decimal("650.00")


@pytest.mark.parametrize(("paid", "adjustments"), [("600.00", 0), (550.5, 1)])
def test_a_success_proven_in_a_pause_is_disbursed_and_a_difference_is_an_adjustment(
    agreement, paid, adjustments
):
    make.restrict(agreement, to=["supervisor"])
    pause = make.pause()
    command = older.imported(agreement, receipt=older.receipt(paid))
    Desk("release").do("older.success", command, **EVIDENCE)
    make.resume(pause)
    jobs.catch_up()

    payment = payments.payment(agreement)
    assert (payment.state, payment.amount) == ("disbursed", Decimal(paid))
    assert Adjustment.objects.count() == adjustments
    assert "old-7" in Desk("supervisor").read(command)


def test_many_are_proven_at_once_and_one_with_no_receipt_is_left():
    paid, unknown = payments.calculated(2)
    rows = [older.imported(paid, receipt=older.receipt()), older.imported(unknown)]

    report = Desk("release").do("older.success_many", rows=rows, **EVIDENCE)

    assert "It has no receipt that shows a payment" in report
    assert payments.payment(paid).state == "disbursed"
    assert [each.blocks for each in OlderCommand.objects.order_by("pk")] == [False, True]


def test_a_receipt_brought_later_must_show_this_payment(agreement):
    form = Desk("release").open("older.success", older.imported(agreement))
    for receipt, why in [
        ({"amount": "600", "state": "expired"}, "does not prove a payment"),
        ({"amount": "600", "state": None}, "does not prove a payment"),
        ({"amount": "600", "reference": "B-2/2026-01"}, "another reference"),
        ({"amount": "600", "currency": "EUR"}, "not in USD"),
        ({"id": 1}, "Give the amount"),
        ({"amount": "0.00"}, "does not prove a payment"),
        ({"amount": "600", "success": False}, "does not prove a payment"),
    ]:
        assert why in text(form.send(receipt=json.dumps({"state": "paid"} | receipt), **EVIDENCE))
    assert "does not prove" in text(form.send(receipt="Transfer 12", amount="600", **EVIDENCE))
    assert "above zero" in text(form.send(receipt=PAID, amount="0", **EVIDENCE))

    assert form.send(receipt=PAID, amount="$600", **EVIDENCE).status_code == 302
    assert payments.payment(agreement).state == "disbursed"


def test_a_success_can_never_become_not_done_and_is_counted_once(agreement):
    command, desk = older.imported(agreement), Desk("release")
    desk.do("older.success", command, receipt=PAID, amount="600", **EVIDENCE)
    desk.do("older.quarantine", command, **EVIDENCE)

    for code in ("older.not_done", "older.recovery"):
        assert "receipt shows that it was paid" in desk.read(action_url(code, command))
    assert "Nothing. Its receipt shows that it was paid" in desk.do(
        "older.success", command, amount=5, **EVIDENCE
    )
    assert Payment.objects.get(state="disbursed").amount == command.success.amount == 600


def prove(agreement, **fields):
    command = older.imported(agreement, **{"receipt": older.receipt(), **fields})
    page = Desk("release").do("older.success", command, **EVIDENCE)
    jobs.catch_up()
    return command, page


def gaps():
    return [each.amount for each in Adjustment.objects.filter(stage="open")]


def test_a_success_for_a_month_that_was_paid_here_too_is_an_overpayment_once(agreement):
    payments.disbursed()
    command, page = prove(agreement)
    assert "was paid twice" in page
    assert gaps() == [-600]
    adjustment = Desk("finance").read(Adjustment.objects.get())
    assert "Second payment" in adjustment
    assert "With a payment that was made elsewhere" in adjustment

    Desk("release").do("older.success", command, **EVIDENCE)
    jobs.catch_up()
    assert gaps() == [-600]


@pytest.mark.parametrize(("receipt_id", "expected"), [("old-7", []), ("old-8", [-600])])
def test_two_older_commands_are_two_payments_unless_they_have_one_receipt(
    agreement, receipt_id, expected
):
    prove(agreement)
    prove(agreement, receipt=older.receipt(id=receipt_id))
    assert gaps() == expected


def test_a_payment_that_finance_found_already_made_is_not_counted_again():
    admission = payer.blocked()
    Desk("finance").do("admission.close", admission, finding="paid", reason="Their desk said so.")
    prove(admission.case.reference)
    assert (gaps(), Payment.objects.filter(state="disbursed").count()) == ([], 1)


@pytest.mark.parametrize("is_proven_first", [False, True])
def test_an_agreement_imported_after_its_command_is_blocked(is_proven_first):
    command, desk = older.imported("late-1", receipt=older.receipt()), Desk("release")
    assert "matches no agreement" in desk.read(command)
    if is_proven_first:
        desk.do("older.success", command, **EVIDENCE)

    (agreement,) = payments.calculated(reference="LATE-1")
    assert payments.figures()["count"] == 0
    assert command.idempotency_key in desk.read("/commands/older/")

    desk.do("older.success", command, **EVIDENCE)
    assert payments.payment(agreement).state == "disbursed"
    assert not OlderCommand.objects.get().blocks


def test_release_staff_are_shown_the_key_and_finance_the_contents(agreement):
    command = older.imported(agreement, receipt=older.receipt())
    Desk("release").do("older.success", command, **EVIDENCE)
    release, finance = Desk("release").read(command), Desk("finance").read(command)

    assert command.idempotency_key in release
    for private in (str(agreement), "P-0", "old-7"):
        assert private in finance
        assert private not in release


def test_it_is_classified_without_javascript_and_its_pages_pass_axe(agreement, processes, window):
    command = older.imported(agreement, receipt=older.receipt())
    url = processes.serve("web")
    checked = window(url, "release")
    for at in (
        "/commands/older/",
        command.get_absolute_url(),
        action_url("older.success", command),
    ):
        checked.goto(at)
        assert_accessible(checked)

    page = window(url, "release", java_script_enabled=False)
    page.goto("/commands/older/")
    page.get_by_role("link", name=command.idempotency_key).click()
    page.get_by_role("link", name="Record as paid").click()
    page.get_by_label("Evidence").fill("The payer's statement.")
    page.get_by_role("button", name="Record as paid").click()
    page.get_by_text("Nothing. Its receipt shows that it was paid").wait_for()
