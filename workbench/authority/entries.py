from collections.abc import Mapping
from datetime import UTC
from typing import TYPE_CHECKING, Any

import orjson
from django.conf import settings
from django.utils import translation

from workbench.authority.hints import Hint
from workbench.authority.models import Place, Subject
from workbench.database import bulk
from workbench.journal.models import REFUSED, Entry
from workbench.journal.signing import signed_values, signer

if TYPE_CHECKING:
    from workbench.authority.proofs import Proof

MOST_HELD = 5000
# The models, by subject type, that belong to no one case. Whoever sees the record sees its entries.
SHARED_BY_CASES = {"recipient": "deliveries.Recipient"}


class Writer:
    """Gathers one transaction's entries, and the hints that they call for."""

    def __init__(self, run: str) -> None:
        self.run = run
        self.capability: int | None = None
        self.hints: set[Hint] = set()
        self._held: list[Entry] = []
        # What is stored never depends on who clicked. Asking once keeps an import free of the cost.
        self._is_translating = translation.get_language() != settings.LANGUAGE_CODE

    def add(
        self,
        proof: "Proof",
        subject: Subject | None,
        code: str,
        *,
        before: Mapping[str, Any] | None,
        after: Mapping[str, Any] | None,
        reason: str,
    ) -> None:
        access, grant = proof.access, proof.grant
        actor = access.actor
        place = Place() if subject is None else subject.place
        subject_type, subject_id = ("", None) if subject is None else subject.key
        kind = getattr(subject, "kind", None)
        # Names are copied in, so that history outlives a rename.
        detail = {
            "subject": subject,
            "kind": kind,
            "reference": kind and place.case and place.case.reference,
            "before": before,
            "after": after,
            "reason": reason,
            "actor": actor.kind,
            "name": actor.person.name if actor.person else actor.client,
            "role": grant and grant.role,
            "from_office": grant and grant.office_name,
            "from_office_id": grant and grant.office_id,
            "owner": place.owner and place.owner.name,
            "owner_id": place.owner and place.owner.pk,
            "via": actor.via,
            "proof": proof.action.code,
            "switch": proof.witness and proof.witness.switch,
            "capability": self.capability,
            "policy": access.policy.version,
            "epoch": access.gate.epoch,
        }
        self._held.append(
            Entry(
                at=access.now.astimezone(UTC),
                action=code,
                subject_type=subject_type,
                subject_id=subject_id,
                case_id=place.case.pk if place.case else None,
                office_id=place.office_id,
                actor_id=actor.person.pk if actor.person else None,
                run=self.run,
                detail=self._as_text(detail),
            )
        )
        # A record that is seen through its cases is hinted through them too, by its own store.
        if subject is not None and code != REFUSED and subject_type not in SHARED_BY_CASES:
            self.hints.add(Hint.about(subject_type, subject.pk, place))
        if len(self._held) >= MOST_HELD:
            self.flush()

    def _as_text(self, detail: Mapping[str, Any]) -> str:
        if not self._is_translating:
            return as_text(detail)
        with translation.override(settings.LANGUAGE_CODE):
            return as_text(detail)

    def flush(self) -> None:
        if not self._held:
            return
        bulk.number(self._held)
        mac_of = signer()
        for entry in self._held:
            entry.mac = mac_of(signed_values(entry))
        bulk.insert(self._held)
        self._held = []


def as_text(detail: Mapping[str, Any]) -> str:
    return orjson.dumps({k: v for k, v in detail.items() if v}, default=str).decode()
