"""The writes of findings, closures and batches. Each proof is on one locked ledger row."""

from collections.abc import Sequence
from typing import cast

from deliveries.attention.models import Closure, Finding, Row
from deliveries.codes import Obstacle
from deliveries.ledger import queries, store
from deliveries.ledger import store as ledger
from deliveries.ledger.models import Delivery, Verdict
from deliveries.ledger.queries import MAY_HAVE_GONE
from workbench.authority.proofs import Proof
from workbench.database import bulk


def find(proofs: Sequence[Proof], *, arrived: bool, evidence: str) -> None:
    conclude(proofs, never_went=not arrived)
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


def _rows(proofs: Sequence[Proof], code: str) -> list[tuple[Proof, Row]]:
    proven = ledger.subjects(proofs)
    for proof, row in proven:
        proof.require(code, on=row)
    return cast(list[tuple[Proof, Row]], proven)


def conclude(proofs: Sequence[Proof], *, never_went: bool) -> None:
    """What a finding says. The caller keeps the evidence, and journals it."""
    proven = store.subjects(proofs)
    for proof, row in proven:
        proof.require("delivery.find", on=row)
        if row.state not in MAY_HAVE_GONE:
            raise ValueError(f"A {row.state} delivery takes no finding.")
    if never_went and queries.still_with_sender([row for _proof, row in proven]):
        raise ValueError("Its sender may yet send it.")
    Verdict.objects.bulk_create(
        [Verdict(pk=row.pk, never_went=never_went) for _proof, row in proven],
        update_conflicts=True,
        update_fields=["never_went"],
        unique_fields=["delivery"],
    )
