"""The ledger's writes for what people do: letters, findings and older claims.

Each proof is on its own row, and the caller holds `Delivery.lock` on them.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from deliveries.codes import DeliveryState, Medium, Obstacle
from deliveries.ledger import obstacles, queries, store
from deliveries.ledger.models import Delivery, Verdict
from deliveries.recipients.models import Recipient
from workbench.authority.models import Case
from workbench.authority.proofs import Proof

IN_DOUBT = (
    DeliveryState.UNKNOWN,
    DeliveryState.LEGACY_UNKNOWN,
    DeliveryState.DELIVERED,
    DeliveryState.AUDITED,
)


class OlderClaim(NamedTuple):
    recipient: Recipient
    business_day: date
    kind: str
    case: Case | None  # It decides who sees the row.


def print_letters(proofs: Sequence[Proof]) -> list[Delivery]:
    """The rows to print. Others are cancelled as at a claim or, in rehearsal, left waiting."""
    letters = _letters(proofs)
    asked = queries.sendable(Medium.LETTER).filter(pk__in=[row.pk for _proof, row in letters])
    ready = set(asked.values_list("pk", flat=True))
    going = store.start([(proof, row) for proof, row in letters if row.pk in ready])
    # A letter that has just been written again takes the place of the old one in this batch.
    outdated = [row.pk for _proof, row in letters if row.obstacle == Obstacle.OUTDATED]
    rewritten = queries.sendable(Medium.LETTER).filter(predecessor__in=outdated)
    return going + store.start(
        [
            (proofs[0].transaction.prove(row, code="letter.print"), row)
            for row in rewritten.select_related(*Delivery.loaded_with)
        ]
    )


def settle_letters(proofs: Sequence[Proof], *, posted: bool, note: str) -> None:
    """A person's word on printed letters, which is kept as the receipt."""
    letters = _letters(proofs)
    for proof, row in letters:
        row.reply = note
        store.step(row, DeliveryState.DELIVERED if posted else DeliveryState.REFUSED, proof=proof)
    store.save([row for _proof, row in letters])


def conclude(proofs: Sequence[Proof], *, never_went: bool) -> None:
    """What a finding says. The caller keeps the evidence, and journals it."""
    proven = store.subjects(proofs)
    for proof, row in proven:
        proof.require("delivery.find", on=row)
        if row.state not in IN_DOUBT:
            raise ValueError(f"A {row.state} delivery takes no finding.")
    if never_went and queries.still_with_sender([row for _proof, row in proven]):
        raise ValueError("Its sender may yet send it.")
    Verdict.objects.bulk_create(
        [Verdict(pk=row.pk, never_went=never_went) for _proof, row in proven],
        update_conflicts=True,
        update_fields=["never_went"],
        unique_fields=["delivery"],
    )


def add_older_claims(claims: Sequence[OlderClaim], *, proof: Proof) -> list[Delivery]:
    """Sealed rows for those that are new. The caller holds their recipients' locks."""
    proof.require("import.claims")
    sealed = Delivery.objects.filter(
        state=DeliveryState.LEGACY_UNKNOWN,
        recipient__in={claim.recipient.pk for claim in claims},
        business_day__in={claim.business_day for claim in claims},
    )
    known = set(sealed.values_list(*obstacles.CLAIM))
    wanted = {(claim.recipient.pk, claim.business_day, claim.kind): claim for claim in claims}
    rows = [
        store.new_row(proof, state=DeliveryState.LEGACY_UNKNOWN, channel="", **claim._asdict())
        for key, claim in wanted.items()
        if key not in known
    ]
    return store.add([(proof, row) for row in rows])


def _letters(proofs: Sequence[Proof]) -> list[store.Proven]:
    proven = store.subjects(proofs)
    if any(row.channel != Medium.LETTER for _proof, row in proven):
        raise ValueError("Only a letter is sent by hand.")
    return proven
