"""The writes for letters. Each proof is on one row, and the caller holds that row's lock."""

from collections.abc import Sequence

from deliveries.codes import ChannelName, DeliveryState, Obstacle
from deliveries.ledger import queries, store
from deliveries.ledger.models import Delivery
from deliveries.letters.models import LetterBatch, Sheet
from workbench.authority.models import Office
from workbench.authority.policy import localize
from workbench.authority.proofs import Proof
from workbench.database import bulk


def make_batch(office: Office, proofs: Sequence[Proof], *, proof: Proof) -> LetterBatch | None:
    """Print the letters as a batch. Return None if every one of them had to be canceled."""
    proof.require("letters.batch", on=office)
    if not (letters := print_letters(proofs)):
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


def print_letters(proofs: Sequence[Proof]) -> list[Delivery]:
    """Mark letters as being sent, and return them.

    As at a claim, one with an obstacle is canceled, and one held back by rehearsal keeps waiting.
    """
    letters = _letters(proofs)
    asked = queries.sendable(ChannelName.LETTER).filter(pk__in=[row.pk for _proof, row in letters])
    ready = set(asked.values_list("pk", flat=True))
    going = store.start_sending([(proof, row) for proof, row in letters if row.pk in ready])
    # A letter that has just been written again takes the place of the old one in this batch.
    outdated = [row.pk for _proof, row in letters if row.obstacle == Obstacle.OUTDATED]
    rewritten = queries.sendable(ChannelName.LETTER).filter(predecessor__in=outdated)
    return going + store.start_sending(
        [
            (proofs[0].transaction.prove(row, code="letter.print"), row)
            for row in rewritten.select_related(*Delivery.loaded_with)
        ]
    )


def settle_letters(proofs: Sequence[Proof], *, posted: bool, note: str) -> None:
    """Record whether printed letters were posted. The note is stored as their reply."""
    letters = _letters(proofs)
    for proof, row in letters:
        row.reply = note
        store.transition(
            row, DeliveryState.DELIVERED if posted else DeliveryState.REFUSED, proof=proof
        )
    store.save([row for _proof, row in letters])


def _letters(proofs: Sequence[Proof]) -> list[store.ProofAndRow]:
    proven = store.pair_with_rows(proofs)
    if any(row.channel != ChannelName.LETTER for _proof, row in proven):
        raise ValueError("Only a letter is sent by hand.")
    return proven
