from collections.abc import Mapping
from typing import Any

import orjson
from django.conf import settings
from django.utils import translation

from workbench.authority.hints import Hint
from workbench.database import bulk
from workbench.journal.models import Entry
from workbench.journal.signing import signed_values, signer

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
        # Asked once, since an import writes a million entries.
        self._is_translating = translation.get_language() != settings.LANGUAGE_CODE

    def add(self, entry: Entry) -> None:
        self._held.append(entry)
        if len(self._held) >= MOST_HELD:
            self.flush()

    def encode(self, detail: Mapping[str, Any]) -> str:
        """Return an entry's detail as JSON, in English whatever the actor's language."""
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
