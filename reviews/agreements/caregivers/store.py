from datetime import date

from deliveries.recipients import store as recipients
from deliveries.recipients import twins
from deliveries.recipients.models import Recipient, Tie
from reviews.agreements.custody.store import bring_caregivers
from reviews.agreements.models import Agreement, Handover
from reviews.payments import months
from reviews.payments.codes import PaymentState
from workbench.authority.clock import add_months
from workbench.authority.proofs import Proof
from workbench.database import bulk


def earliest_handover(agreement: Agreement, today: date) -> date:
    """Return the agreement's first month, or that of its last change of caregiver."""
    handed = agreement.handovers.values_list("first_month", flat=True)
    return max([min(agreement.start_date, today).replace(day=1), *handed])


def last_released_month(agreement: Agreement) -> date | None:
    gone = agreement.payments.filter(state__in=[PaymentState.RELEASED, PaymentState.DISBURSED])
    return gone.order_by("month").values_list("month", flat=True).last()


def first_unreleased_month(agreement: Agreement, today: date) -> date:
    """Return the earliest month that can still be given to another payee."""
    earliest, last = earliest_handover(agreement, today), last_released_month(agreement)
    return max(earliest, add_months(last, 1)) if last else earliest


def change_caregiver(
    agreement: Agreement, caregiver: Recipient, first_month: date, *, proof: Proof, note: str
) -> None:
    case, former = agreement.case, agreement.caregiver
    # A merge tells the family nothing, so its proof covers only a record with the same address.
    is_twin = caregiver.pk and twins.of(caregiver).filter(pk=former.pk).exists()
    actions = recipients.REPLACING if is_twin else ("agreement.change_caregiver",)
    proof.require(*actions, on=agreement)
    if caregiver.pk is None:
        caregiver.office, caregiver.owner = case.office, case.owner
        recipients.add([caregiver], proof=proof)
    if not caregiver.ties.filter(case=case).exists():
        recipients.tie([Tie(recipient=caregiver, case=case)], proof=proof)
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
    bring_caregivers([(proof, agreement)])
    months.queue([months.Touch(proof, agreement, first_month)])
