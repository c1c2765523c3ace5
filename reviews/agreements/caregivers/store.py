from datetime import date

from deliveries.recipients import store as recipients
from deliveries.recipients.models import Recipient, Tie
from reviews.agreements.custody.store import bring_caregivers
from reviews.agreements.models import Agreement, Handover
from reviews.payments import months
from workbench.authority.proofs import Proof
from workbench.database import bulk


def change_caregiver(
    agreement: Agreement, caregiver: Recipient, first_month: date, *, proof: Proof, note: str
) -> None:
    proof.require("agreement.change_caregiver", on=agreement)
    case, former = agreement.case, agreement.caregiver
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
