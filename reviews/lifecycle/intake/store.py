from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from deliveries.contacts import store as recipients
from deliveries.legacy_commands import store as legacy_commands
from deliveries.recipients.models import Tie
from reviews.agreements.models import Agreement, Interval, Terms
from reviews.codes import Status
from reviews.lifecycle import scheduling
from reviews.lifecycle.store import STATUS_FIELDS, current_interval
from workbench.authority.proofs import Proof, Uncovered
from workbench.authority.store import open_cases
from workbench.database import bulk

# The journal records these for `workbench verify`, but the history does not show them.
STORED_FIELDS = ("caregiver_id", "terms_since", "is_reviewed")


@dataclass(frozen=True)
class NewAgreement:
    agreement: Agreement  # It is unsaved, as are its case and perhaps its caregiver.
    was_active: bool  # Whether it was active from its start until its current status.
    dues: dict[str, date]  # The due dates of its open reviews, by kind.


def add_agreements(new: Sequence[NewAgreement], *, proof: Proof, note: str = "") -> None:
    """Save new agreements with their cases, caregivers, terms, statuses and open reviews."""
    is_import = proof.covers("import.agreements")
    if not is_import:
        for each in new:
            proof.require("agreement.create", on=each.agreement.case.office)
            if each.agreement.status != Status.PENDING:
                raise Uncovered("An agreement is created as pending.")
    agreements = [each.agreement for each in new]
    imported_on = proof.access.today if is_import else None
    open_cases([agreement.case for agreement in agreements], proof=proof)
    new_caregivers = {id(a.caregiver): a.caregiver for a in agreements if a.caregiver.pk is None}
    recipients.add(list(new_caregivers.values()), proof=proof)
    for agreement in agreements:
        # Assigning them again picks up the ids that they have just been given.
        agreement.case, agreement.caregiver = agreement.case, agreement.caregiver
        agreement.imported_on = imported_on
    bulk.insert(agreements)
    legacy_commands.match_new_cases([agreement.pk for agreement in agreements], proof=proof)
    recipients.add_ties(
        [Tie(recipient_id=a.caregiver_id, case_id=a.pk) for a in agreements], proof=proof
    )
    bulk.insert([_first_terms(agreement) for agreement in agreements])
    bulk.insert([interval for each in new for interval in _first_intervals(each)])
    scheduling.open_reviews(
        [
            scheduling.NewReview(proof, each.agreement, kind, due_on)
            for each in new
            for kind, due_on in each.dues.items()
        ]
    )
    shown = ("programme", "start_date", *STATUS_FIELDS, "monthly_amount", "per_diem_from")
    for each in new:
        agreement = each.agreement
        facts = {name: getattr(agreement, name) for name in (*shown, "payable_from", "caregiver")}
        facts |= {f"{kind}_due": due_on for kind, due_on in each.dues.items()}
        facts["stored"] = {name: getattr(agreement, name) for name in STORED_FIELDS}
        facts["stored"]["was_active"] = each.was_active
        proof.record(
            agreement, event="agreement.import" if is_import else "", after=facts, reason=note
        )


def _first_terms(agreement: Agreement) -> Terms:
    return Terms(
        agreement_id=agreement.pk,
        monthly_amount=agreement.monthly_amount,
        starts_on=agreement.terms_since,
        cause=Terms.Cause.START,
    )


def _first_intervals(new: NewAgreement) -> list[Interval]:
    agreement = new.agreement
    if not new.was_active:
        return [current_interval(agreement)]
    first = Interval(
        agreement_id=agreement.pk, status=Status.ACTIVE, starts_on=agreement.start_date
    )
    return [first, current_interval(agreement)]
