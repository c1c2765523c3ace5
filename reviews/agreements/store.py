"""The writes that give cases another owner or office."""

from collections.abc import Sequence

from deliveries.contacts import store as recipients
from reviews.agreements import queries
from reviews.agreements.models import Agreement
from reviews.codes import NOT_ENDED
from workbench.authority import store as cases
from workbench.authority.models import Office, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import CASE_READERS, Role


def reassign(
    proven: Sequence[tuple[Proof, Agreement]],
    owner: Person,
    office: Office | None = None,
    *,
    note: str,
) -> None:
    """Give these cases an owner and, for a transfer, an office. Caregivers and access follow."""
    former = {agreement.pk: agreement.case.owner for _proof, agreement in proven}
    moves = [(proof, a.case, office or a.case.office, owner) for proof, a in proven]
    cases.place_cases(moves, note=note)
    for proof, agreement in proven:
        if agreement.case.restricted:
            _update_access(agreement, former[agreement.pk], is_transfer=bool(office), proof=proof)
    move_caregivers(proven)


def move_caregivers(proven: Sequence[tuple[Proof, Agreement]]) -> None:
    """Give each caregiver their case's office and owner, unless another case keeps them there."""
    others = Agreement.objects.filter(
        caregiver__in={agreement.caregiver_id for _proof, agreement in proven}, status__in=NOT_ENDED
    )
    places = set(others.values_list("caregiver", "case__office", "case__owner"))
    moves = {
        a.caregiver_id: (proof, a.caregiver, a.case)
        for proof, a in proven
        if a.status in NOT_ENDED
        and (a.caregiver_id, a.caregiver.office_id, a.caregiver.owner_id) not in places
    }
    recipients.follow_cases(list(moves.values()))


def _update_access(
    agreement: Agreement, former: Person, *, is_transfer: bool, proof: Proof
) -> None:
    """Update who is let into a restricted case after it was assigned or transferred.

    The new owner is added. Anyone who had access only as its owner, or through its former office,
    is removed.
    """
    case = agreement.case
    let_in = set(queries.people_let_in(case))
    people = let_in & set(queries.staff_with_role(case.office, *CASE_READERS))
    if former not in queries.staff_with_role(case.office, Role.SUPERVISOR):
        people.discard(former)
    finance = set(queries.staff_with_role(case.office, Role.FINANCE))
    had_finance = not let_in.isdisjoint(queries.staff_with_role(Office.objects.all(), Role.FINANCE))
    if is_transfer and had_finance and people.isdisjoint(finance):
        people |= finance  # Otherwise nobody could release the family's payments.
    people |= {case.owner, proof.access.person}
    if people != let_in:
        cases.let_in(case, people, proof=proof)
