import gc
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal

from django.db.models import Expression
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviews.payments import blockers, fence, queries
from reviews.payments.codes import BatchState
from reviews.payments.models import Batch, BatchLine, Month, Payment
from workbench.authority import capabilities
from workbench.authority.access import AccessContext
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Stale
from workbench.authority.roles import RANK
from workbench.authority.rules import grants_for
from workbench.database import bulk
from workbench.ui import formats

CHUNK_SIZE = 1000
MOST_NAMED = 10


def release(ids: Sequence[int], month: date, total: Decimal, *, proof: Proof) -> Batch:
    """Release as one batch the payments that `lock_confirmed` returned."""
    proof.require("batch.release", on=Month.of(month))
    grants = grants_for(proof.access, "payment.release")
    widest = max(grants, key=lambda grant: RANK[grant.level])
    batch = Batch(month=month, count=len(ids), total=total, office_id=widest.office_id)
    return _fill(batch, with_proofs(ids, proof), proof=proof)


def release_one(payment: Payment, *, proof: Proof) -> Batch:
    proof.require("payment.release", on=payment)
    office_id = proof.grant.office_id if proof.grant else payment.agreement.case.office_id
    batch = Batch(month=payment.month, count=1, total=payment.amount, office_id=office_id)
    return _fill(batch, [[(proof, payment)]], proof=proof)


def _fill(batch: Batch, chunks: Iterable[list[tuple[Proof, Payment]]], *, proof: Proof) -> Batch:
    """Save a new batch, and fence these payments behind it."""
    batch.currency = proof.access.policy.agency.currency
    batch.released_by, batch.released_at = proof.access.person, proof.access.now
    batch.save()
    facts = {"month": batch.month, "payments": batch.count, "total": batch.total}
    proof.record(batch, event="batch.release", after=facts)
    for released in chunks:
        fence.release([(*each, batch.fence) for each in released])
        bulk.insert([BatchLine(batch=batch, payment_id=each.pk) for _proof, each in released])
    return batch


def settle(batch: Batch, state: BatchState, *, reason: str, proof: Proof) -> None:
    proof.require("batch.disburse" if state == BatchState.DISBURSED else "batch.withdraw", on=batch)
    batch.state = state
    batch.save(update_fields=["state"])
    proof.record(batch, after={"payments": batch.count, "total": batch.total}, reason=reason)
    for payments in in_chunks(list(batch.lines.values_list("payment", flat=True))):
        fenced = [(payment, batch.fence) for payment in payments]
        fence.settle(fenced, paid=state == BatchState.DISBURSED, proof=proof)


def lock_confirmed(month: date, *, count: int, total: Decimal, proof: Proof) -> list[int]:
    """Lock the payments that the form showed, which must be exactly those that are ready now.

    A payment's amount and payee never change, so its id pins both.
    """
    proof.require("batch.release", on=Month.of(month))
    shown = capabilities.listed_on(proof.transaction.journal.capability)
    Payment.lock(shown)
    # The wait for those locks may have changed both the payments and who is let into a case.
    access = AccessContext.of(proof.access.actor)
    amounts = dict(queries.next_batch(access, month).values_list("pk", "amount"))
    figures = _("It is now %(count)s, for %(total)s in all.") % {
        "count": formats.number(len(amounts), access.policy),
        "total": formats.money(sum(amounts.values(), Decimal(0)), access.policy),
    }
    if list(amounts) != shown:
        changes = _describe_changes(access, before=set(shown), after=set(amounts))
        opening = _("What is ready to release changed after you opened this form.")
        raise Stale(" ".join([opening, *changes, figures]))
    if (len(amounts), sum(amounts.values())) != (count, total):
        raise Stale(" ".join([_("What is ready does not match what you confirmed."), figures]))
    return shown


def _describe_changes(access: AccessContext, *, before: set[int], after: set[int]) -> list[str]:
    """Return a sentence for each of the first few changed agreements that the person may see."""
    changed = Payment.visible_to(access).filter(pk__in=before ^ after)
    agreements = sorted(set(changed.values_list("agreement", flat=True)))
    sentences = []
    for agreement_id in agreements[:MOST_NAMED]:
        payments = list(changed.filter(agreement=agreement_id).select_related("agreement__case"))
        was = ", ".join(_describe(each, access) for each in payments if each.pk in before)
        now = ", ".join(_describe(each, access) for each in payments if each.pk in after)
        if was and now:
            sentence = _("%(reference)s was %(was)s, and is now %(now)s.")
        elif was:
            sentence = _("%(reference)s is no longer ready.")
        else:
            sentence = _("%(reference)s has become ready: %(now)s.")
        sentences.append(sentence % {"reference": payments[0].agreement, "was": was, "now": now})
    if more := len(agreements[MOST_NAMED:]):
        sentence = ngettext("%d more agreement changed.", "%d more agreements changed.", more)
        sentences.append(sentence % more)
    return sentences


def _describe(payment: Payment, access: AccessContext) -> str:
    return _("%(amount)s to %(name)s (%(id)s)") % {
        "amount": formats.money(payment.amount, access.policy),
        "name": payment.payee_name,
        "id": payment.payee_id,
    }


def with_proofs(ids: Sequence[int], proof: Proof) -> Iterator[list[tuple[Proof, Payment]]]:
    """Yield these payments in chunks, each with its own proof of `payment.release`."""
    prove = proof.transaction.prove
    for payments in in_chunks(ids, blocker=blockers.BLOCKER):
        yield [(prove(payment, code="payment.release"), payment) for payment in payments]


def in_chunks(ids: Sequence[int], **annotations: Expression) -> Iterator[list[Payment]]:
    """Yield these payments a chunk at a time, so that a large batch needs little memory."""
    payments = fence.with_needed_columns(Payment.objects.annotate(**annotations)).order_by("pk")
    for start in range(0, len(ids), CHUNK_SIZE):
        yield list(payments.filter(pk__in=ids[start : start + CHUNK_SIZE]))
        # An agreement and its case refer to each other, so only the collector frees them.
        gc.collect()
