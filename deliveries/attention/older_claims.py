"""The ledger's writes for what people do: letters, findings and older claims.

Each proof is on its own row, and the caller holds `Delivery.lock` on them.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from deliveries.codes import DeliveryState
from deliveries.ledger import send_checks, store
from deliveries.ledger.models import Delivery
from deliveries.recipients.models import Recipient
from workbench.authority.models import Case
from workbench.authority.proofs import Proof


class OlderClaim(NamedTuple):
    recipient: Recipient
    business_day: date
    kind: str
    case: Case | None  # It decides who sees the row.


def add_older_claims(claims: Sequence[OlderClaim], *, proof: Proof) -> list[Delivery]:
    """Sealed rows for those that are new. The caller holds their recipients' locks."""
    proof.require("import.claims")
    sealed = Delivery.objects.filter(
        state=DeliveryState.LEGACY_UNKNOWN,
        recipient__in={claim.recipient.pk for claim in claims},
        business_day__in={claim.business_day for claim in claims},
    )
    known = set(sealed.values_list(*send_checks.CLAIM_FIELDS))
    wanted = {(claim.recipient.pk, claim.business_day, claim.kind): claim for claim in claims}
    rows = [
        store.new_row(proof, state=DeliveryState.LEGACY_UNKNOWN, channel="", **claim._asdict())
        for key, claim in wanted.items()
        if key not in known
    ]
    return store.add([(proof, row) for row in rows])
