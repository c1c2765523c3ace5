import pytest

from reviews.casework import store
from tests.support import cast, make, snapshot
from tests.support.desk import Desk, action_url, text
from workbench.authority.actors import HOST, SYSTEM, Actor
from workbench.authority.proofs import Uncovered, Witness
from workbench.authority.refusals import NotPermitted
from workbench.authority.transaction import authority

APPROVE = '"review.approve" = { supervisor = "county" }'


@pytest.fixture
def review(agency):
    return make.submitted()


def as_supervisor(code):
    return authority(code, actor=Actor.of(cast.person("supervisor")))


def test_a_proof_covers_only_its_own_action_and_subject(review):
    other = make.submitted()
    with as_supervisor("review.return") as current:
        proof = current.prove(review)
        assert proof.covers("review.return", on=review)
        assert not proof.covers("review.approve", on=review)
        assert not proof.covers("review.return", on=other)
        assert not proof.covers("review.return", on=review.agreement)
        assert not proof.covers("review.return")


def test_a_proof_dies_with_its_transaction_and_no_later_one_revives_it(review):
    with as_supervisor("review.return") as current:
        proof = current.prove(review)
    with pytest.raises(Uncovered), as_supervisor("review.return"):
        store.return_findings(review, proof=proof, reason="Late")


def test_a_store_function_refuses_a_proof_of_something_else(review):
    before = snapshot.business()
    with pytest.raises(Uncovered), as_supervisor("review.return") as current:
        store.complete(review, review.findings, proof=current.prove(review))
    assert snapshot.business() == before


def test_a_proof_reaches_other_records_of_its_own_case_only(review):
    other = make.agreement()
    with as_supervisor("review.approve") as current:
        proof = current.prove(review)
        proof.require_within("review.approve", case=review.agreement.case)
        with pytest.raises(Uncovered):
            proof.require_within("review.approve", case=other.case)


def test_a_witness_serves_only_the_system_and_only_within_its_limits(review):
    code, agreement = "agreement.suspend", review.agreement
    witness = Witness("a_switch", code, {"reason": "review_overdue"})
    with authority(code, actor=SYSTEM) as current:
        proof = current.prove_by(witness, agreement)
        assert proof.covers(code, on=agreement, reason="review_overdue")
        assert not proof.covers(code, on=agreement, reason="temporarily_absent")
        assert not proof.covers(code, on=agreement)
    with pytest.raises(NotPermitted), as_supervisor(code) as current:
        current.prove_by(witness, agreement)


@pytest.mark.parametrize("actor", [HOST, SYSTEM], ids=["host", "system"])
def test_no_machine_decides_a_review(review, actor):
    with pytest.raises(NotPermitted), authority("review.approve", actor=actor) as current:
        current.prove(review)


def test_role_and_floor_must_come_from_the_same_grant(agency):
    review = make.submitted(make.agreement(office="CEDAR"))
    url = action_url("review.approve", review)
    assert Desk("dual").get(url).status_code == 200
    make.change_policy((APPROVE, APPROVE.replace("county", "state")))
    refused = Desk("dual").get(url)
    assert refused.status_code == 403
    assert "the supervisor role at the state office" in text(refused)
    assert Desk("state.lead").get(url).status_code == 200


def test_what_the_policy_does_not_name_is_denied(review):
    make.change_policy((APPROVE, ""))
    refused = Desk("state.lead").get(action_url("review.approve", review))
    assert refused.status_code == 403
    assert "The policy lets nobody do this." in text(refused)
