"""The payments of a month that are released together, to a batch or to the payer."""

import gc
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from django.db.models import Expression
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviews.payments import blockers, fence, queries
from reviews.payments.models import Month, Payment
from workbench.authority import capabilities
from workbench.authority.access import AccessContext
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Stale
from workbench.ui import formats

CHUNK_SIZE = 1000
MOST_NAMED = 10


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
