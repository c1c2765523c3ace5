"""Every action, for every role at every level, in every state."""

from dataclasses import replace
from itertools import product

import pytest

from reviews.casework import store as chain
from reviews.codes import Status
from reviews.lifecycle import store
from reviews.lifecycle.caregivers.store import change_caregiver
from tests.support import cast, lifecycle, make, snapshot
from tests.support.desk import Desk, text
from workbench.authority import rules
from workbench.authority import store as cases
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.models import Office
from workbench.authority.proofs import Proof, Uncovered, Witness
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.authority.transaction import authority

pytestmark = pytest.mark.usefixtures("agency")

CODES = lifecycle.COUNTY_ACTIONS + lifecycle.REGIONAL_ACTIONS
LIVE = {"active", "overdue", "reviewed", "absent"}
EVERY = LIVE | {"pending", "lapsed", "terminated", "expired", "declined"}
ABOVE, ALL = {"R-N", "STATE"}, {"ALDER", "R-N", "STATE"}

# For a case in ALDER: the offices whose supervisors may act, and the states that allow it.
TABLE = {
    "activate": (ALL, {"pending"}),
    "decline": (ALL, {"pending"}),
    "amend": (ALL, LIVE | {"pending"}),
    "change_caregiver": (ALL, LIVE | {"pending"}),
    "suspend": (ALL, LIVE),
    "terminate": (ALL, LIVE),
    "expire": (ALL, LIVE),
    "record_per_diem": (ALL, LIVE),
    "assign": (ALL, EVERY),
    "restrict": (ALL, EVERY),
    "lift_restriction": (ALL, set()),
    "transfer": (ABOVE, EVERY),
    "reinstate_after_review": (ALL, {"reviewed"}),
    "reinstate": (ABOVE, {"absent", "lapsed"}),
    "correct_status": (ABOVE, EVERY - {"pending"}),
    "correct_terms": (ABOVE, EVERY - {"pending"}),
}


def standings():
    """The caseworker of record, as if they held just one role at just one office."""
    own = AccessContext.of(Actor.of(cast.person("caseworker")))
    for office in Office.objects.all():
        reach = frozenset([office.pk, *office.children.values_list("pk", flat=True)])
        for role in Role:
            grant = Grant(role, office.pk, office.name, Level(office.level), reach)
            yield role, office.code, replace(own, grants=(grant,))


def test_each_action_on_an_agreement_is_allowed_exactly_where_the_table_says():
    assert sorted(CODES) == sorted(f"agreement.{name}" for name in TABLE)
    rate = {"programme": "relative-rate"}
    states = {
        "overdue": lifecycle.suspended_as_overdue(**rate),
        "reviewed": lifecycle.reviewed(**rate),
        "absent": lifecycle.in_status("suspended", "temporarily_absent", **rate),
        "lapsed": lifecycle.in_status("terminated", "suspension_lapsed", **rate),
        **{s: lifecycle.in_status(s, **rate) for s in Status.values if s != "suspended"},
    }
    assert set(states) == EVERY

    allowed = {
        (name, role, office, state)
        for (role, office, access), name, state in product(standings(), TABLE, states)
        if not rules.why_not(access, f"agreement.{name}", states[state])
    }

    assert allowed == {
        (name, Role.SUPERVISOR, office, state)
        for name, (offices, within) in TABLE.items()
        for office, state in product(offices, within)
    }


def test_each_action_on_a_review_is_allowed_exactly_where_the_table_says():
    done = make.submitted()
    Desk("supervisor").do("review.approve", done)
    done.refresh_from_db()
    states = {
        "to do": make.review(),
        "theirs": make.submitted(),
        "another's": make.submitted(by="supervisor2"),
        "clearing": make.submitted(lifecycle.suspended_as_overdue(), by="supervisor2"),
        "done": done,
    }
    both, supervisor = {Role.CASEWORKER, Role.SUPERVISOR}, {Role.SUPERVISOR}
    table = {
        "submit": (both, ALL, {"to do"}),
        "withdraw": (both, ALL, {"theirs"}),
        "approve": (supervisor, ALL, {"another's", "clearing"}),
        "approve_and_reinstate": (supervisor, ALL, {"clearing"}),
        "return": (supervisor, ALL, {"theirs", "another's", "clearing"}),
        "reschedule": (supervisor, ALL, {"to do"}),
        "reschedule_outside": (supervisor, ABOVE, set(states)),
        "assign": (supervisor, ALL, set(states)),
    }

    allowed = {
        (name, role, office, state)
        for (role, office, access), name, state in product(standings(), table, states)
        if not rules.why_not(access, f"review.{name}", states[state])
    }

    assert allowed == {(name, *each) for name, row in table.items() for each in product(*row)}


@pytest.mark.parametrize("code", ["agreement.suspend", "agreement.assign"])
def test_a_floor_is_read_from_the_policy(code):
    agreement, answers = make.agreement(), lifecycle.answers_to(code)
    entry = f'"{code}" = {{ supervisor = '
    make.change_policy((f'{entry}"county"', f'{entry}"regional"'))

    assert "at this region's office or above" in Desk("supervisor").read(agreement)
    assert Desk("supervisor").get(f"/do/{code}/{agreement.pk}/").status_code == 403
    Desk("regional").do(code, agreement, **answers)


@pytest.mark.parametrize("code", CODES)
def test_a_form_opened_before_the_case_changed_is_refused_and_keeps_what_was_typed(code):
    agreement, answers = lifecycle.ready_for(code), lifecycle.answers_to(code)
    desk = Desk("regional")
    form = desk.open(code, agreement)
    Desk("supervisor").do("agreement.assign", agreement, owner=cast.person("supervisor").pk)
    before = snapshot.business(journal=False)

    response = form.send(**answers)

    assert response.status_code == 409
    assert "This changed after you opened the form" in text(response)
    assert "As typed" in text(response)
    assert snapshot.business(journal=False) == before
    desk.do(code, agreement, **answers)


def moving_to(status, reason):
    return lambda a, p: store.change_status(
        [store.StatusChange(p, a, status, reason, make.today())]
    )


def placing(office, owner):
    def write(a, p):
        move = (p, a.case, Office.objects.get(code=office), cast.person(owner))
        cases.place_cases([move], note="")

    return write


def starting(a, p):
    store.start(a, make.today(), proof=p)


WRITES = {
    "activate": starting,
    "reinstate": starting,
    "reinstate_after_review": starting,
    "decline": moving_to(Status.DECLINED, "denied"),
    "suspend": moving_to(Status.SUSPENDED, "temporarily_absent"),
    "terminate": moving_to(Status.TERMINATED, "death"),
    "expire": moving_to(Status.EXPIRED, "aged_out"),
    "amend": lambda a, p: store.amend(a, 1, make.today(), proof=p),
    "record_per_diem": lambda a, p: store.record_per_diem(a, make.today(), proof=p, note=""),
    "change_caregiver": lambda a, p: change_caregiver(
        a, a.caregiver, make.today().replace(day=1), proof=p, note=""
    ),
    "assign": placing("ALDER", "caseworker2"),
    "transfer": placing("BIRCH", "birch.worker"),
    "restrict": lambda a, p: cases.let_in(a.case, [a.case.owner], proof=p),
    "lift_restriction": lambda a, p: cases.let_in(a.case, [], proof=p),
    "correct_status": lambda a, p: store.correct_status(
        a, Status.ACTIVE, "", a.status_since, proof=p, note=""
    ),
    "correct_terms": lambda a, p: store.correct_terms(a, 1, a.terms_since, proof=p, note=""),
}


@pytest.mark.parametrize("name", sorted(TABLE))
def test_no_proof_can_be_spent_on_another_action_or_agreement(name):
    code, write = f"agreement.{name}", WRITES[name]
    agreement, another = lifecycle.ready_for(code), make.agreement()

    with authority(code, actor=Actor.of(cast.person("regional"))) as current:
        own = current.prove(agreement)
        wrong = [replace(own, action=other) for other in ACTIONS.values() if other.code != code]
        for proof in [*wrong, replace(own, subject=another)]:
            with pytest.raises(Uncovered):
                write(agreement, proof)
        write(agreement, own)


def test_a_proof_to_submit_cannot_complete_a_renewal():
    review = make.submitted()
    with authority("review.submit", actor=Actor.of(cast.person("supervisor"))) as current:
        proof = Proof(current, current.action, review, None)
        with pytest.raises(Uncovered):
            chain.complete(review, review.findings, proof=proof)
        chain.complete(review, review.findings, proof=current.prove(review, code="review.approve"))


@pytest.mark.parametrize("code", lifecycle.codes("activate reinstate reinstate_after_review"))
def test_the_general_transition_never_makes_an_agreement_active(code):
    agreement = lifecycle.ready_for(code)
    with authority(code, actor=Actor.of(cast.person("regional"))) as current:
        proof = current.prove(agreement)
        with pytest.raises(Conflict):
            moving_to(Status.ACTIVE, "")(agreement, proof)
        starting(agreement, proof)


def test_a_witness_covers_only_its_own_reason():
    agreement = make.agreement()
    witness = Witness("handoff", "agreement.terminate", {"reason": "per_diem_begins"})
    with authority("agreement.terminate", actor=SYSTEM) as current:
        proof = current.prove_by(witness, agreement)
        with pytest.raises(Uncovered):
            moving_to(Status.TERMINATED, "suspension_lapsed")(agreement, proof)
        moving_to(Status.TERMINATED, "per_diem_begins")(agreement, proof)
