"""The payments of a month that are released together, to a batch or to the payer."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviews.payments import fence, queries
from reviews.payments.models import Month, Payment
from workbench.authority import capabilities
from workbench.authority.access import AccessContext
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Stale
from workbench.ui import formats

AT_ONCE = 1000
MOST_NAMED = 10


def confirmed(month: date, *, count: int, total: Decimal, proof: Proof) -> list[int]:
    """Lock the payments that the form showed, which must be exactly those that are ready now.

    A payment's amount and payee never change, so its id pins both.
    """
    proof.require("batch.release", on=Month.of(month))
    shown = capabilities.listed_on(proof.transaction.journal.capability)
    fence.lock(shown)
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
        its = list(changed.filter(agreement=agreement_id).select_related("agreement__case"))
        was = ", ".join(_describe(each, access) for each in its if each.pk in before)
        now = ", ".join(_describe(each, access) for each in its if each.pk in after)
        if was and now:
            sentence = _("%(reference)s was %(was)s, and is now %(now)s.")
        elif was:
            sentence = _("%(reference)s is no longer ready.")
        else:
            sentence = _("%(reference)s has become ready: %(now)s.")
        sentences.append(sentence % {"reference": its[0].agreement, "was": was, "now": now})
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


def proven(ids: Sequence[int], proof: Proof) -> Iterator[list[tuple[Proof, Payment]]]:
    """Some at a time, each with its own proof of `payment.release`."""
    prove = proof.transaction.prove
    for payments in in_turn(ids):
        yield [(prove(payment, code="payment.release"), payment) for payment in payments]


def in_turn(ids: Sequence[int]) -> Iterator[list[Payment]]:
    for start in range(0, len(ids), AT_ONCE):
        some = Payment.objects.filter(pk__in=ids[start : start + AT_ONCE]).order_by("pk")
        payments = list(fence.journalled(some))
        for payment in payments:
            # Django points a case back at its agreement, and such a cycle outlives its turn.
            payment.agreement.case._state.fields_cache.pop("agreement")
        yield payments
