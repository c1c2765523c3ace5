"""Handing cases to another owner or office, with all that goes with them."""

from collections.abc import Sequence

from deliveries.contacts import store as recipients
from reviews.agreements.custody import queries
from reviews.agreements.models import Agreement
from reviews.codes import NOT_ENDED
from workbench.authority import store as cases
from workbench.authority.models import Office, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import CASE_READERS, Role

Held = tuple[Proof, Agreement]


def hand_over(
    held: Sequence[Held], owner: Person, office: Office | None = None, *, note: str
) -> None:
    former = {agreement.pk: agreement.case.owner for _proof, agreement in held}
    moves = [(proof, a.case, office or a.case.office, owner) for proof, a in held]
    cases.place_cases(moves, note=note)
    for proof, agreement in held:
        if agreement.case.restricted:
            _keep_reachable(agreement, former[agreement.pk], is_transfer=bool(office), proof=proof)
    bring_caregivers(held)


def bring_caregivers(held: Sequence[Held]) -> None:
    """A caregiver follows their case, unless another of theirs keeps them where they are."""
    theirs = Agreement.objects.filter(
        caregiver__in={agreement.caregiver_id for _proof, agreement in held}, status__in=NOT_ENDED
    )
    places = set(theirs.values_list("caregiver", "case__office", "case__owner"))
    moves = {
        a.caregiver_id: (proof, a.caregiver, a.case)
        for proof, a in held
        if a.status in NOT_ENDED
        and (a.caregiver_id, a.caregiver.office_id, a.caregiver.owner_id) not in places
    }
    recipients.follow_cases(list(moves.values()))


def _keep_reachable(
    agreement: Agreement, former: Person, *, is_transfer: bool, proof: Proof
) -> None:
    """The new owner comes in. Whoever was in only as its owner, or for the old office, goes."""
    case = agreement.case
    inside = set(queries.people_let_in(case))
    people = inside & set(queries.staff_over(case.office, *CASE_READERS))
    if former not in queries.staff_over(case.office, Role.SUPERVISOR):
        people.discard(former)
    finance = set(queries.staff_over(case.office, Role.FINANCE))
    had_finance = not inside.isdisjoint(queries.staff_over(Office.objects.all(), Role.FINANCE))
    if is_transfer and had_finance and people.isdisjoint(finance):
        people |= finance  # Otherwise nobody could release the family's payments.
    people |= {case.owner, proof.access.person}
    if people != inside:
        cases.let_in(case, people, proof=proof)
