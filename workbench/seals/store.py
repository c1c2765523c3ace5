from collections.abc import Sequence

from workbench.authority.proofs import Proof
from workbench.seals.models import Seal, Verification


def add(seals: Sequence[Seal], *, proof: Proof) -> None:
    """Store new seals. If two workers made the same one at once, the second adds nothing."""
    proof.require("journal.seal")
    Seal.objects.bulk_create(seals, ignore_conflicts=True)


def add_verification(verification: Verification, *, proof: Proof) -> None:
    proof.require("journal.verify")
    verification.mac = verification.true_mac()
    verification.save()
