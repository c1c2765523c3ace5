"""The writes for findings, reissues, closures and older claims. The caller holds the locks."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, cast

from deliveries.attention.models import AnnotatedDelivery, Closure, DeliveryFinding
from deliveries.codes import DeliveryState, Obstacle
from deliveries.ledger import queries, send_checks
from deliveries.ledger import store as ledger
from deliveries.ledger.models import CurrentFinding, Delivery
from deliveries.ledger.queries import MAY_HAVE_GONE
from deliveries.recipients.models import Recipient
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.database import bulk


def find(proofs: Sequence[Proof], *, arrived: bool, evidence: str) -> None:
    """Record the same finding on the row that each proof is on."""
    conclude(proofs, never_went=not arrived)
    findings = []
    for proof, row in _rows(proofs, "delivery.find"):
        findings.append(
            DeliveryFinding(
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
    """Cancel waiting rows, and close them too, since a person has just dealt with them."""
    for proof, row in _rows(proofs, "delivery.stop"):
        ledger.cancel([row], why, proof=proof)
    close([p.transaction.prove(p.subject, code="delivery.close") for p in proofs], reason=reason)


def _rows(proofs: Sequence[Proof], code: str) -> list[tuple[Proof, AnnotatedDelivery]]:
    proven = ledger.pair_with_rows(proofs)
    for proof, row in proven:
        proof.require(code, on=row)
    return cast(list[tuple[Proof, AnnotatedDelivery]], proven)


def conclude(proofs: Sequence[Proof], *, never_went: bool) -> None:
    """Store a finding's result in the ledger. The caller stores and journals the evidence."""
    proven = _rows(proofs, "delivery.find")
    for _proof, row in proven:
        if row.state not in MAY_HAVE_GONE:
            raise ValueError(f"A {row.state} delivery takes no finding.")
    if never_went and queries.still_with_sender([row for _proof, row in proven]):
        raise ValueError("Its sender may yet send it.")
    CurrentFinding.objects.bulk_create(
        [CurrentFinding(pk=row.pk, never_went=never_went) for _proof, row in proven],
        update_conflicts=True,
        update_fields=["never_went"],
        unique_fields=["delivery"],
    )


class OlderClaim(NamedTuple):
    """An older sender's record that it began to send a notice."""

    recipient: Recipient
    business_day: date
    kind: str
    case: Case | None  # It decides who sees the row.


def add_older_claims(claims: Sequence[OlderClaim], *, proof: Proof) -> list[Delivery]:
    """Add a row for each claim that is new. The caller holds the recipients' locks."""
    proof.require("import.claims")
    claimed = Delivery.objects.filter(
        state=DeliveryState.LEGACY_UNKNOWN,
        recipient__in={claim.recipient.pk for claim in claims},
        business_day__in={claim.business_day for claim in claims},
    )
    known = set(claimed.values_list(*send_checks.CLAIM_FIELDS))
    wanted = {(claim.recipient.pk, claim.business_day, claim.kind): claim for claim in claims}
    rows = [
        ledger.new_row(proof, state=DeliveryState.LEGACY_UNKNOWN, channel="", **claim._asdict())
        for key, claim in wanted.items()
        if key not in known
    ]
    return ledger.add([(proof, row) for row in rows])
