"""The writes of findings, closures and batches. Each proof is on one locked ledger row."""

from collections.abc import Sequence
from typing import cast

from deliveries.attention.models import Closure, Finding, LetterBatch, Row, Sheet
from deliveries.codes import Obstacle
from deliveries.ledger import by_hand
from deliveries.ledger import store as ledger
from deliveries.ledger.models import Delivery
from workbench.authority.models import Office
from workbench.authority.policy import localize
from workbench.authority.proofs import Proof
from workbench.database import bulk


def find(proofs: Sequence[Proof], *, arrived: bool, evidence: str) -> None:
    by_hand.conclude(proofs, never_went=not arrived)
    findings = []
    for proof, row in _rows(proofs, "delivery.find"):
        findings.append(
            Finding(
                delivery=row,
                newest_issue_id=row.newest_issue(),
                arrived=arrived,
                evidence=evidence,
                found_by=proof.access.person,
                found_at=proof.access.now,
            )
        )
        proof.record(row, after={"arrived": arrived}, reason=evidence)
    bulk.insert(findings)


def reissue(proofs: Sequence[Proof], *, reason: str) -> list[Delivery]:
    for proof, row in _rows(proofs, "delivery.reissue"):
        proof.record(row, reason=reason)
    return ledger.reissue_each(proofs)


def close(proofs: Sequence[Proof], *, reason: str) -> None:
    closures = []
    for proof, row in _rows(proofs, "delivery.close"):
        closures.append(
            Closure(
                delivery=row,
                last_finding=row.last_finding,
                reason=reason,
                closed_by=proof.access.person,
                closed_at=proof.access.now,
            )
        )
        proof.record(row, reason=reason)
    bulk.insert(closures)


def stop(proofs: Sequence[Proof], *, reason: str, why: Obstacle = Obstacle.BY_HAND) -> None:
    """Whoever stops a row has already given it their attention, so it is closed as well."""
    for proof, row in _rows(proofs, "delivery.stop"):
        ledger.cancel([row], why, proof=proof)
    close([p.transaction.prove(p.subject, code="delivery.close") for p in proofs], reason=reason)


def make_batch(office: Office, proofs: Sequence[Proof], *, proof: Proof) -> LetterBatch | None:
    """None if every one of the letters turned out to be cancelled."""
    proof.require("letters.batch", on=office)
    if not (letters := by_hand.print_letters(proofs)):
        return None
    access = proof.access
    agency = access.policy.agency
    batch = LetterBatch.objects.create(
        office=office,
        printed_by=access.person,
        printed_at=access.now,
        printed_on=access.today,
        sender=f"{localize(agency.name, agency.languages[0])}\n{office.name}",
    )
    bulk.insert(
        [
            Sheet(
                delivery=row,
                batch=batch,
                addressee=row.recipient.addressee(row.language) if row.recipient else "",
            )
            for row in letters
        ]
    )
    proof.record(batch, after={"letters": len(letters)})
    return batch


def _rows(proofs: Sequence[Proof], code: str) -> list[tuple[Proof, Row]]:
    proven = ledger.subjects(proofs)
    for proof, row in proven:
        proof.require(code, on=row)
    return cast(list[tuple[Proof, Row]], proven)
