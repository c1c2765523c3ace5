from collections.abc import Sequence
from datetime import date

from deliveries.contacts import store as recipients
from deliveries.legacy_commands import store as legacy_commands
from deliveries.recipients.models import Tie
from reviews.agreements.models import Agreement, Interval, Terms
from reviews.codes import SUSPENSION_LAPSED, Status
from reviews.lifecycle import scheduling
from reviews.lifecycle.store import STATUS_FIELDS, current_interval
from workbench.authority.proofs import Proof, Uncovered
from workbench.authority.store import open_cases
from workbench.database import bulk

# The journal records these for `workbench verify`, but the history does not show them.
STORED_FIELDS = ("caregiver_id", "terms_since", "is_reviewed")
SHOWN_FIELDS = ("programme", "start_date", *STATUS_FIELDS, "monthly_amount", "per_diem_from")

# An unsaved agreement, with the due dates of its open reviews by kind.
NewAgreement = tuple[Agreement, dict[str, date]]


def add_agreements(new: Sequence[NewAgreement], *, proof: Proof, note: str = "") -> None:
    """Save new agreements with their cases, caregivers, terms, statuses and open reviews."""
    is_import = proof.covers("import.agreements")
    agreements = [agreement for agreement, _dues in new]
    if not is_import:
        for agreement in agreements:
            proof.require("agreement.create", on=agreement.case.office)
            if agreement.status != Status.PENDING:
                raise Uncovered("An agreement is created as pending.")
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
    bulk.insert([interval for each in agreements for interval in _first_intervals(each)])
    scheduling.open_reviews(new, {}, proof=proof)
    recorded = (*SHOWN_FIELDS, "payable_from", "caregiver")
    for agreement, dues in new:
        facts = {name: getattr(agreement, name) for name in recorded}
        facts |= {f"{kind}_due": due_on for kind, due_on in dues.items()}
        facts["stored"] = {name: getattr(agreement, name) for name in STORED_FIELDS}
        facts["stored"]["was_active"] = _was_active(agreement)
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


def _first_intervals(agreement: Agreement) -> list[Interval]:
    if not _was_active(agreement):
        return [current_interval(agreement)]
    first = Interval(
        agreement_id=agreement.pk, status=Status.ACTIVE, starts_on=agreement.start_date
    )
    return [first, current_interval(agreement)]


def _was_active(agreement: Agreement) -> bool:
    """Return whether to record the agreement as active from its start until its current status.

    A file gives only the current status. A lapse followed a suspension of unknown length, so
    nothing is assumed for it.
    """
    return (
        agreement.status in (Status.SUSPENDED, Status.TERMINATED, Status.EXPIRED)
        and agreement.status_since > agreement.start_date
        and agreement.status_reason != SUSPENSION_LAPSED
    )
