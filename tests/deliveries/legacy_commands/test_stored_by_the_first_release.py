"""Commands as version 0.1.0 left them, and what the upgrade does about them."""

from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from deliveries.legacy_commands import store
from deliveries.legacy_commands.models import Classification, OlderCommand
from reviews.payments import jobs, payer
from reviews.payments.models import Adjustment, Payment
from tests.support import cast, make, older, payments, seals
from tests.support.desk import Desk, action_url, records_in, text, token_in
from tests.support.older import EVIDENCE
from tests.support.payments import month
from workbench.authority.actors import Actor
from workbench.authority.transaction import authority

pytestmark = pytest.mark.usefixtures("agency")


def upgrade(name="deliveries.legacy_commands.migrations.0004_check_stored_commands"):
    migration = import_module(name)
    with make.past_the_guards():
        for operation in migration.Migration.operations:
            operation.code(apps, None)


def counted(agreement, **facts):
    """Return a command that is a success whatever its receipt says, as 0.1.0 allowed."""
    command = older.imported(agreement, receipt=older.receipt(**facts))
    success = Classification(
        command=command, finding="success", receipt=command.receipt_body, amount=600, **EVIDENCE
    )
    with authority("older.success", actor=Actor.of(cast.person("release"))) as current:
        store.classify(success, proof=current.prove(command))
    jobs.catch_up()
    return command


def to_check():
    return records_in(Desk("finance").get("/commands/older/?tab=receipts"))


def settle(command, meaning):
    Desk("release").do("older.agree", older.read(command, meaning))
    jobs.catch_up()


def test_a_success_on_a_returned_payment_is_listed_and_the_family_is_then_paid():
    unpaid, paid = payments.calculated(2)
    command, _sound = counted(unpaid, state="returned"), counted(paid)
    upgrade()
    assert to_check() == [command.pk]
    assert "Old system receipts to check" in Desk("finance").read("/")
    assert "the family may not have been paid" in Desk("finance").read(command)
    assert not token_in(Desk("release").get(action_url("older.not_done", command)))

    settle(command, "not_paid")

    assert to_check() == []
    assert payments.payment(unpaid).state == "returned"
    adjustment = Adjustment.objects.get()
    assert (adjustment.agreement, adjustment.amount, adjustment.is_return) == (unpaid, 600, True)


def test_one_that_is_found_to_have_paid_is_not_counted_again():
    command = counted(payments.calculated()[0], state="remitted")
    upgrade()

    settle(command, "paid")

    assert to_check() == []
    assert Payment.objects.filter(state="disbursed").count() == 1
    assert not Adjustment.objects.exists()


def test_a_second_record_of_the_payment_keeps_it_from_being_reissued():
    (agreement,) = payments.calculated()
    doubted, sound = counted(agreement, state="remitted"), counted(agreement)
    upgrade()

    settle(doubted, "not_paid")
    assert not Adjustment.objects.exists()
    Desk("release").do("older.success", sound, **EVIDENCE)
    jobs.catch_up()

    assert Payment.objects.get(state="disbursed").amount == 600
    assert not Adjustment.objects.exists()


def test_a_reference_that_was_missed_now_blocks_its_month_unless_the_months_disagree():
    missed, disputed = payments.calculated(2)
    references = [f"{missed}/{month():%B}", f"{disputed}/{month(-2):%Y-%m}"]
    with make.past_the_guards():
        for reference in references:
            OlderCommand.objects.create(
                direction="sent",
                idempotency_key=reference,
                reference=reference,
                agreement=reference,
                month=month(),
                time=timezone.now(),
            )

    upgrade()

    assert [each.case for each in OlderCommand.objects.order_by("pk")] == [missed.case, None]
    assert payments.figures()["count"] == 1


def test_a_name_that_was_stored_as_a_payee_id_is_moved_and_still_verifies(monkeypatch, processes):
    named, numbered = payments.calculated(2)
    monkeypatch.setattr(payer, "_payee_on_receipt", lambda expected, payee, payee_id: (payee, ""))
    counted(named, payee="Ann Lee")
    counted(numbered, payee="Q-9")

    upgrade("reviews.payments.migrations.0007_names_out_of_payee_ids")

    paid = Payment.objects.filter(state="disbursed").order_by("pk")
    assert list(paid.values_list("payee_id", "payee_name")) == [("unknown", "Ann Lee"), ("Q-9", "")]
    verified = processes.run("verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_a_reissue_goes_to_the_caregivers_id_and_never_to_the_unknown_one():
    (agreement,) = payments.calculated()
    command = counted(agreement, state="returned", payee="Ann Lee")
    upgrade()
    settle(command, "not_paid")
    adjustment, payee_id = Adjustment.objects.get(), agreement.caregiver.payee_id
    assert adjustment.payment.payee_id == "unknown"

    form = Desk("finance").open("adjustment.propose", adjustment)
    assert f'value="{payee_id}"' in form.page.text
    assert "The bank returned" not in text(form.page)
    assert "placeholder" in text(form.send(resolution="reissue", payee_id="unknown", note="Owed."))
    payments.resolved(adjustment, "reissue")

    assert payments.released().lines.get().payment.payee_id == payee_id
    assert seals.said() == []
