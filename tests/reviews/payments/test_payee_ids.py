"""Unreleased payments follow a caregiver's corrected payee id, or the record that a merge keeps."""

import pytest

from deliveries.ledger.models import Delivery
from deliveries.recipients.models import Recipient
from reviews.payments import jobs
from reviews.payments.models import Adjustment, Month, Payment
from tests.support import cast, make, older, payments, seals
from tests.support.desk import Desk, action_url, text
from tests.support.lifecycle import new_caregiver
from tests.support.payments import month
from workbench.demo.acting import act

pytestmark = pytest.mark.usefixtures("agency")


def correction(caregiver, payee_id="NEW-1", by="supervisor"):
    form = Desk(by).open("recipient.correct_payee_id", caregiver)
    return form.send(payee_id=payee_id, reason="Her bank wrote.")


def correct(caregiver, payee_id="NEW-1", by="supervisor"):
    assert correction(caregiver, payee_id, by).status_code == 302
    jobs.catch_up()


def merge(duplicate, kept):
    choice = f"{duplicate.pk}:{Recipient.objects.get(pk=duplicate.pk).epoch}"
    Desk("supervisor").do("recipient.merge", kept, duplicate=choice, reason="One person.")
    jobs.catch_up()


def hand_over(agreement):
    answers = new_caregiver(payee_id="LATER-1", first_month=f"{month(0):%Y-%m}")
    Desk("supervisor").do("agreement.change_caregiver", agreement, **answers)
    jobs.catch_up()


def due_to(offset=-1):
    due = Payment.objects.filter(state="due", month=month(offset)).order_by("agreement")
    return list(due.values_list("payee_id", flat=True))


def returned():
    (agreement,) = payments.calculated(payee_id="OLD-1")
    payments.disbursed()
    Desk("finance").do("payment.return", payments.payment(agreement), reason="No such account.")
    return Adjustment.objects.get()


def propose_reissue(adjustment, payee_id):
    answers = {"resolution": "reissue", "payee_id": payee_id, "note": "Owed."}
    Desk("finance").do("adjustment.propose", adjustment, **answers)


def test_every_unreleased_month_follows_and_the_family_is_sent_nothing_new():
    same = {"payee_id": "OLD-1", "recipient": "Jo", "address": "jo@example.org"}
    present, former = payments.calculated(2, since=-2, postal_address="1 Road", **same)
    payments.disbursed(-2)
    hand_over(former)
    make.notice(present)
    waiting = Delivery.objects.filter(state="prepared").values_list("subject", flat=True)
    before = sorted(waiting.all())

    correct(present.caregiver, " NEW\u200b-1")

    assert due_to() == ["NEW-1", "NEW-1"]
    assert payments.payment(present, -2).payee_id == "OLD-1"
    assert not Adjustment.objects.exists()
    assert sorted(waiting.all()) == before
    assert "Payments recalculated for a corrected payee" in Desk("supervisor").read(former)
    assert seals.said() == []


@pytest.mark.parametrize("by_merging", [False, True])
def test_a_month_with_no_id_can_be_paid_although_a_later_one_has_gone(by_merging):
    (agreement,) = payments.calculated(since=-2, payee_id="")
    command = older.imported(agreement, receipt=older.receipt())
    Desk("release").do("older.success", command, **older.EVIDENCE)

    if by_merging:
        twin = {"payee_id": "NEW-1", "address": agreement.caregiver.address}
        merge(agreement.caregiver, make.agreement(payable_from=month(0), **twin).caregiver)
    else:
        correct(agreement.caregiver)

    assert payments.released(-2).lines.get().payment.payee_id == "NEW-1"
    assert seals.said() == []


def test_a_top_up_does_not_go_to_a_record_that_was_merged():
    adjustment = payments.adjustment()
    payments.resolved(adjustment, "top_up")
    duplicate = adjustment.agreement.caregiver
    kept = make.agreement(payable_from=month(0), payee_id="KEPT-1", address=duplicate.address)

    merge(duplicate, kept.caregiver)

    assert due_to() == ["KEPT-1"]


@pytest.mark.parametrize(
    ("payee_id", "fault"),
    [("-55", "formula"), ("N/A", "placeholder"), ("other-9", "Another record"), ("A-1", "already")],
)
def test_an_id_that_cannot_be_theirs_is_refused(payee_id, fault):
    make.agreement(payee_id="OTHER-9")
    assert fault in text(correction(make.agreement(payee_id="A-1").caregiver, payee_id))


def test_it_takes_someone_who_covers_every_agreement_that_pays_them():
    same = {"payee_id": "OLD-1", "recipient": "Jo", "address": "jo@example.org"}
    here, _there = (
        payments.calculated(office=office, postal_address="1 Road", **same)[0]
        for office in ("ALDER", "CEDAR")
    )

    assert "Other staff look after" in text(correction(here.caregiver))
    assert due_to() == ["OLD-1", "OLD-1"]
    correct(here.caregiver, by="state.lead")
    assert due_to() == ["NEW-1", "NEW-1"]


def test_an_open_release_form_and_an_unsent_file_both_notice():
    (agreement,) = payments.calculated()
    form = Desk("finance").open("batch.release", Month.of(month()))
    correct(agreement.caregiver)
    assert "(NEW-1)" in text(form.send(count=1, total="600.00"))

    batch = payments.released()
    correct(agreement.caregiver, "NEW-2")
    assert "another payee" in text(Desk("finance").get(f"{batch.get_absolute_url()}file/"))
    Desk("finance").do("batch.withdraw", batch, reason="A wrong id.", unpaid="on")
    jobs.catch_up()
    assert due_to() == ["NEW-2"]


def test_a_top_up_is_not_approved_for_an_id_that_the_officer_did_not_see():
    adjustment = payments.proposed()
    form = Desk("finance2").open("adjustment.approve", adjustment)
    correct(adjustment.agreement.caregiver)

    answer = form.send()
    assert (answer.status_code, "NEW-1" in text(answer)) == (409, True)


def test_a_top_up_to_a_merged_former_caregiver_is_not_approved_for_an_unseen_id():
    adjustment = payments.adjustment()
    former = adjustment.agreement.caregiver
    hand_over(adjustment.agreement)
    kept = make.agreement(payable_from=month(0), payee_id="KEPT-1", address=former.address)
    merge(former, kept.caregiver)
    form = Desk("finance2").open("adjustment.approve", payments.proposed(adjustment))
    assert "KEPT-1" in text(form.page)
    correct(kept.caregiver)

    answer = form.send()
    assert (answer.status_code, "NEW-1" in text(answer)) == (409, True)


def test_once_a_missing_id_is_given_the_refusal_agrees_with_the_badge():
    (agreement,) = payments.calculated(payee_id="")
    payment, finance = payments.payment(agreement), Desk("finance")
    assert "has no payee ID" in text(finance.get(action_url("payment.release", payment)))

    correction(agreement.caregiver)

    assert "Being recalculated" in finance.read(payment)
    assert "recalculated first" in text(finance.get(action_url("payment.release", payment)))


@pytest.mark.parametrize(("on_record", "stands"), [("NEW-1", True), ("NEW-2", False)])
def test_an_approved_reissue_stands_only_if_the_record_is_given_the_same_id(on_record, stands):
    adjustment = returned()
    propose_reissue(adjustment, "NEW-1")
    act(cast.person("finance2"), "adjustment.approve", adjustment)

    correct(adjustment.agreement.caregiver, on_record)

    assert due_to() == ["NEW-1"] * stands
    assert Adjustment.objects.filter(stage="open").exists() != stands


def test_a_reissue_to_a_later_caregiver_is_decided_again_when_their_id_is_corrected():
    adjustment = returned()
    hand_over(adjustment.agreement)
    propose_reissue(adjustment, "LATER-1")
    act(cast.person("finance2"), "adjustment.approve", adjustment)

    correct(Recipient.objects.get(payee_id="LATER-1"))

    assert due_to() == []
    assert Adjustment.objects.get(stage="open").is_return
