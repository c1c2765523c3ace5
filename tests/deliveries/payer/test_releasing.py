import json
from decimal import Decimal

import pytest

from deliveries.hold_api.models import Hold
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Admission, Block, Command
from reviews.payments import jobs
from reviews.payments.models import Adjustment, Batch, Month, Payment, QueuedMonth
from tests.support import cast, make, payments
from tests.support.desk import Desk, action_url, records_in, text
from tests.support.payer import admitted, advance, attempt, run, stage, step
from tests.support.races import at_once, holding, in_background, wait_for_waiters
from workbench.authority.actors import HOST
from workbench.authority.refusals import Conflict
from workbench.authority.transaction import authority
from workbench.demo.acting import act


def state(payment):
    return Payment.objects.get(pk=payment.pk).state


def suspend(agreement):
    on = payments.month().replace(day=11)
    lead = cast.person("state.lead")
    act(lead, "agreement.suspend", agreement, reason="temporarily_absent", on=on, note="Away.")


def block(agreement, offset=-1):
    with authority("install", actor=HOST):
        Block.objects.create(
            case_id=agreement.pk, month=payments.month(offset), origin="older:1", url="/"
        )


def test_a_payment_is_saved_then_held_then_fenced_then_bound(payer):
    payment, desk = payments.payment(), Desk("finance")
    assert "on its way to the payer" in desk.do("payment.release", payment)
    saved = Command.objects.get()
    assert (payer.received, state(payment), saved.actor) == ([], "due", "Finance")

    step()
    admission = Admission.objects.get()
    assert (state(payment), Hold.objects.get().state) == ("released", "live")
    assert Payment.objects.get(pk=payment.pk).fence == f"intent:{admission.intent}"

    step()
    hold = Hold.objects.get()
    assert (state(payment), stage(admission), hold.state) == ("disbursed", "paid", "bound")
    assert (hold.reference, hold.payee, hold.amount, hold.bind_intent) == (
        f"{payment.agreement}/{payment.month:%Y-%m}",
        payment.payee_id,
        "600.00",
        str(admission.intent),
    )
    assert payer.received[0][2].decode() == saved.body
    served = set(hold.receipts.values_list("client__name", "idempotency_key", "fingerprint"))
    assert served == set(Command.objects.values_list("client", "key", "fingerprint"))
    assert not Batch.objects.exists()


def test_a_month_goes_only_with_its_count_and_total_confirmed(payer):
    payments.calculated(3)
    desk, month = Desk("finance"), Month.of(payments.month())
    refused = desk.open("batch.release", month).send(count=3, total="1,700.00")
    assert "does not match what you confirmed" in text(refused)
    assert not Admission.objects.exists()

    desk.do("batch.release", month, count=3, total="1,800.00")
    assert "0 Due$0.00 3 Released$1,800.00 0 Paid$0.00 0 Returned$0.00 0 Blocked" in desk.read(
        "/payments/"
    )
    assert len(records_in(desk.get("/payments/?tab=released"))) == 3
    run()
    assert "3 Paid$1,800.00" in desk.read("/payments/")


def test_two_admissions_of_the_same_selection_have_different_keys(payer):
    payment = payments.payment()
    first = admitted(payment)
    step()
    Desk("finance").do("admission.settle", first)
    advance()
    run()
    assert (stage(first), state(payment)) == ("unpaid", "due")

    second = admitted(payment)
    run()
    one, other = Command.objects.filter(operation="hold.create")
    assert (one.body, one.fingerprint) == (other.body, other.fingerprint)
    assert one.key != other.key
    assert first.intent != second.intent
    assert list(Hold.objects.order_by("pk").values_list("state", flat=True)) == [
        "released",
        "bound",
    ]


def test_an_unresolved_command_blocks_a_second_for_its_month_and_no_other(payer):
    (agreement,) = payments.calculated(since=-2)
    payment, desk = payments.payment(agreement), Desk("finance2")
    opened = desk.open("payment.release", payment)
    admitted(payment)
    assert "Another payment for this month may have been made" in text(opened.send())
    assert payments.figures()["count"] == 0
    admitted(payments.payment(agreement, -2))
    assert Admission.objects.count() == 2


def test_two_officers_who_release_at_once_make_one_admission(payer):
    payment = payments.payment()
    forms = [Desk(name).open("payment.release", payment) for name in ("finance", "finance2")]
    assert sorted(each.status_code for each in at_once(*(form.send for form in forms))) == [
        302,
        409,
    ]
    assert Command.objects.count() == 1


def test_a_suspension_before_the_fence_releases_the_hold_and_only_then_is_repaired(payer):
    payment = payments.payment()
    admission = admitted(payment)
    attempt()
    with holding(payment.agreement.case):
        suspending = in_background(lambda: suspend(payment.agreement))
        wait_for_waiters(1)
        fencing = in_background(advance)
        wait_for_waiters(2)
    suspending.result(), fencing.result()
    jobs.catch_up()
    assert (stage(admission), state(payment)) == ("releasing", "due")

    run()
    jobs.catch_up()
    assert payer.operations() == ["holds", "release"]
    assert (state(payment), Hold.objects.get().state) == ("void", "released")
    assert "The payment changed before it was confirmed" in Desk("finance").read(admission)

    replacement = payments.payment(payment.agreement)
    admitted(replacement)
    run()
    assert (replacement.days, Hold.objects.get(state="bound").amount) == (
        10,
        str(replacement.amount),
    )


def test_a_suspension_after_the_fence_lets_the_bind_go_and_becomes_an_adjustment(payer):
    payment = payments.payment()
    admitted(payment)
    attempt()
    with holding(payment.agreement.case):
        fencing = in_background(advance)
        wait_for_waiters(1)
        suspending = in_background(lambda: suspend(payment.agreement))
        wait_for_waiters(2)
    suspending.result(), fencing.result()
    jobs.catch_up()
    assert (state(payment), Adjustment.objects.count()) == ("released", 0)

    run()
    jobs.catch_up()
    assert (state(payment), Hold.objects.get().amount) == ("disbursed", "600.00")
    assert Adjustment.objects.get().amount < 0
    assert not QueuedMonth.objects.exists()


def test_top_ups_have_references_of_their_own_and_go_one_at_a_time(payer):
    payment = payments.payment()
    admitted(payment)
    run()
    for amount in ("650.00", "680.00"):
        payments.amend(payment.agreement, amount)
        jobs.catch_up()
        payments.resolved(Adjustment.objects.latest("pk"), "top_up")
    for total in ("50.00", "30.00"):
        Desk("finance").do("batch.release", Month.of(payments.month()), count=1, total=total)
        run()
    bound = Hold.objects.filter(state="bound").order_by("pk")
    assert [hold.amount for hold in bound] == ["600.00", "50.00", "30.00"]


def test_a_block_stops_release_fence_and_repair_until_it_is_lifted(payer):
    payment = payments.payment()
    admission = admitted(payment)
    block(payment.agreement)
    run()
    assert (stage(admission), payer.operations()) == ("unpaid", ["holds", "release"])
    desk = Desk("finance")
    assert "may have been made" in text(desk.get(action_url("payment.release", payment)))
    assert "1 Blocked$600.00" in desk.read("/payments/")
    payments.amend(payment.agreement, "650.00")
    jobs.catch_up()
    assert state(payment) == "due"

    with authority("install", actor=HOST):
        Block.objects.all().delete()
        payment_hooks().unblocked([(payment.agreement_id, payment.month)])
    jobs.catch_up()
    assert (state(payment), payments.figures()["total"]) == ("void", 650)


@pytest.mark.parametrize(("receipt", "gaps"), [("600.00", []), ("550.00", [50])])
def test_a_receipt_counts_as_disbursed_for_its_own_amount(agency, receipt, gaps):
    (agreement,) = payments.calculated()
    assert not payment_hooks().has_gone_out(agreement.pk, payments.month())
    with authority("install", actor=HOST) as current:
        payment_hooks().count_as_paid(
            agreement.case,
            payments.month(),
            amount=Decimal(receipt),
            payee="",
            payee_id="",
            origin="older:1",
            proof=current.prove(),
        )
    jobs.catch_up()
    paid = payments.payment(agreement)
    assert (paid.state, str(paid.amount)) == ("disbursed", receipt)
    assert [each.amount for each in Adjustment.objects.all()] == gaps
    assert payment_hooks().has_gone_out(agreement.pk, payments.month())
    assert "A payment from the old system" in Desk("finance").read(paid)


def test_a_payee_id_that_the_protocol_cannot_carry_is_refused_by_name(payer):
    payment = payments.payment()
    with make.past_the_guards():
        Payment.objects.filter(pk=payment.pk).update(state="void")
        payment.pk, payment.payee_id = None, "P" * 201
        payment.save(force_insert=True)
    with pytest.raises(Conflict, match=f"could not take {payment.agreement}.*payee"):
        admitted(payment)
    assert not Admission.objects.exists()


def test_only_those_who_see_the_case_see_its_commands(payer):
    hidden, plain = (admitted(payments.payment(each)) for each in payments.calculated(2))
    make.restrict(Payment.objects.get(pk=hidden.payment).agreement, to=["finance"])
    assert records_in(Desk("finance").get("/commands/")) == [plain.pk, hidden.pk]
    assert records_in(Desk("finance2").get("/commands/")) == [plain.pk]
    assert records_in(Desk("outsider").get("/commands/")) == []
    assert Desk("finance2").get(hidden).status_code == 404
    assert json.loads(hidden.commands.get().body)["payee"] in Desk("finance").read(hidden)
