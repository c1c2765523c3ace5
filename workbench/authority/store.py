"""Writes cases: opening them, handing them over and restricting them."""

from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _
from guardian.shortcuts import assign_perm, remove_perm

from workbench.authority.hints import Hint
from workbench.authority.models import Case, Office, Person
from workbench.authority.proofs import Proof, Uncovered
from workbench.authority.refusals import Conflict
from workbench.database.bulk import insert, update


def require_unclosed(office: Office) -> None:
    if office.is_closed:
        raise Conflict(_("%s is closed.") % office)


def open_cases(cases: Sequence[Case], *, proof: Proof) -> None:
    for case in cases:
        proof.require("import.agreements", "agreement.create", on=case.office)
        require_unclosed(case.office)
    insert(cases)


def place_cases(moves: Sequence[tuple[Proof, Case, Office, Person]], *, note: str) -> None:
    """Give each case an owner and, under a proof to transfer it, another office."""
    for proof, case, office, owner in moves:
        code = "agreement.assign" if office.pk == case.office_id else "agreement.transfer"
        proof.require_within(code, case=case)
        if office.pk != case.office_id:
            require_unclosed(office)
            _hint_loss_of_access(case, proof)
        before = {"owner": case.owner, "office": case.office}
        case.office, case.owner = office, owner
        after = {"owner": owner, "office": office}
        proof.record(proof.subject, before=before, after=after, reason=note)
    update([case for _proof, case, _office, _owner in moves], "office", "owner")


def let_in(case: Case, people: Collection[Person], *, proof: Proof, note: str = "") -> None:
    """Restrict a case to exactly these people or, with nobody, lift its restriction."""
    if proof.action.code == "agreement.take_over":
        proof.require("agreement.take_over", on=proof.subject)
        covers_case = proof.grant and proof.grant.covers(case.office_id)
        if not (isinstance(proof.subject, Office) and covers_case and case.restricted and people):
            raise Uncovered(f"A proof on {proof.subject} does not cover {case}.")
    elif not people:
        proof.require_within("agreement.lift_restriction", case=case)
    else:
        handovers = ("agreement.assign", "agreement.transfer") if case.restricted else ()
        proof.require_within("agreement.restrict", *handovers, case=case)
    before = list(Person.objects.filter(casegrant__content_object=case))
    remove_perm("view_case", [person for person in before if person not in people], case)
    assign_perm("view_case", [person for person in people if person not in before], case)
    if not case.restricted:
        _hint_loss_of_access(case, proof)
    case.restricted = bool(people)
    update([case], "restricted")  # Even if it is the same, so that open forms go stale.
    was, now = ({"let_in": sorted(map(str, each)) or None} for each in (before, people))
    is_side_effect = proof.action.code in ("agreement.assign", "agreement.transfer")
    event = "agreement.let_in" if is_side_effect else ""
    proof.record(case, before=was, after=now, reason=note, event=event)


def _hint_loss_of_access(case: Case, proof: Proof) -> None:
    """Tell the open pages of everyone who could see this case to check what they show."""
    proof.transaction.journal.hints.add(Hint.about("access", case.pk, case.place))
