from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from datetime import date

from django.db import IntegrityError
from django.utils.translation import gettext_lazy as _
from psycopg.errors import UniqueViolation

from deliveries.contacts import store as recipients
from deliveries.recipients import queries
from deliveries.recipients.models import Recipient, Tie
from reviews.agreements.models import Agreement, Handover
from reviews.agreements.store import move_caregivers
from reviews.codes import CAREGIVER_DIED, DEATH, WhoseDeath
from reviews.payments.calculation.recalculation import AgreementChange, queue_changed_months
from reviews.payments.codes import PaymentState
from reviews.payments.models import Payment
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Invalid
from workbench.database import bulk

UNSETTLED = (PaymentState.DUE, PaymentState.RELEASED)


def change_caregiver(
    agreement: Agreement, caregiver: Recipient, first_month: date, *, proof: Proof, note: str
) -> None:
    """Make this the agreement's caregiver from a month on, saving them first if they are new."""
    case, former = agreement.case, agreement.caregiver
    # A merge sends no notice, so its proof covers only a record with the same address.
    shares_address = caregiver.pk and queries.sharing_with(caregiver).filter(pk=former.pk).exists()
    actions = recipients.REPLACE_ACTIONS if shares_address else ("agreement.change_caregiver",)
    proof.require(*actions, on=agreement)
    if caregiver.pk is None:
        caregiver.office, caregiver.owner = case.office, case.owner
        recipients.add([caregiver], proof=proof)
    if not caregiver.ties.filter(case=case).exists():
        recipients.add_ties([Tie(recipient=caregiver, case=case)], proof=proof)
    bulk.insert([Handover(agreement=agreement, former=former, first_month=first_month)])
    agreement.caregiver = caregiver
    bulk.update([agreement], "caregiver")
    proof.record(
        agreement,
        before={"caregiver": former, "payee_id": former.payee_id},
        after={
            "caregiver": caregiver,
            "payee_id": caregiver.payee_id,
            "first_month": first_month,
            "stored": {"caregiver_id": caregiver.pk},
        },
        reason=note,
    )
    move_caregivers([(proof, agreement)])
    queue_changed_months([AgreementChange(proof, agreement, first_month)])


@contextmanager
def refuse_if_taken() -> Iterator[None]:
    """Turn a unique violation into a refusal. A new reference or payee id has no row to lock."""
    try:
        yield
    except IntegrityError as error:
        if not isinstance(error.__cause__, UniqueViolation):
            raise
        raise Invalid(_("Someone has just used that reference or payee ID.")) from error


def lock_agreements(caregiver: Recipient) -> list[Agreement]:
    """Lock and return this caregiver's agreements, and any former one that has yet to pay them."""
    unsettled = Payment.objects.filter(recipient=caregiver, state__in=UNSETTLED)
    present = Agreement.objects.filter(caregiver=caregiver).values("pk")
    paying = Agreement.objects.filter(pk__in=present.union(unsettled.values("agreement")))
    Agreement.lock(paying.values("pk"))
    return list(paying.select_related(*Agreement.loaded_with).order_by("pk"))


def redirect_payments(caregiver: Recipient, agreements: list[Agreement], *, proof: Proof) -> None:
    """Queue each agreement's months, from the first that has yet to pay this caregiver."""
    for agreement in agreements:
        unpaid = agreement.payments.filter(recipient=caregiver, state__in=UNSETTLED)
        if first := unpaid.order_by("month").first():
            redirecting = proof.transaction.prove(agreement, code="agreement.redirect_payments")
            redirecting.record(agreement, after={"first_month": first.month})
            queue_changed_months([AgreementChange(redirecting, agreement, first.month)])


def reported_caregivers_death(agreement: Agreement) -> bool:
    """Return whether this agreement's termination may be why its caregiver is recorded as dead."""
    return (
        agreement.status_reason == DEATH
        and agreement.whose_death != WhoseDeath.CHILD
        and bool(agreement.caregiver.death)
    )


def preview_death(
    agreement: Agreement, whose_death: str, *, death_stands: bool = False
) -> Agreement:
    """Return the agreement and its caregiver as this answer would leave them, for a preview."""
    after = copy(agreement)
    after.whose_death = whose_death
    if (death := _death_after(agreement, whose_death, death_stands)) != agreement.caregiver.death:
        after.caregiver = copy(agreement.caregiver)
        after.caregiver.death = death
    return after


def record_death(
    agreement: Agreement, whose_death: str, *, proof: Proof, death_stands: bool = False
) -> None:
    """Store whose death ends the agreement. Call this before writing the notice."""
    proof.require_within(
        "agreement.terminate", "agreement.correct_status", "review.approve", case=agreement.case
    )
    death = _death_after(agreement, whose_death, death_stands)
    if whose_death != agreement.whose_death:
        proof.record(
            agreement,
            event="agreement.whose_death",
            before={"whose_death": agreement.whose_death},
            after={"whose_death": whose_death},
        )
        agreement.whose_death = whose_death
        bulk.update([agreement], "whose_death")
    if death != agreement.caregiver.death:
        recipients.record_death(agreement.caregiver, death, proof=proof)


def _death_after(agreement: Agreement, whose_death: str, death_stands: bool) -> str:
    """Return the caregiver's `death` once this answer is recorded.

    A correction withdraws the death that the agreement reported, unless the person or another
    agreement confirms it.
    """
    if whose_death in CAREGIVER_DIED:
        return whose_death
    if reported_caregivers_death(agreement) and not death_stands:
        others = Agreement.objects.filter(caregiver=agreement.caregiver).exclude(pk=agreement.pk)
        if not others.filter(whose_death__in=CAREGIVER_DIED).exists():
            return ""
    return agreement.caregiver.death
