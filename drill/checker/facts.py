"""The three accounts of what happened."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import psycopg
from psycopg.rows import namedtuple_row

DONE = 302
# An entry that an action's own form led to, and not one of its further effects.
OWN_ENTRIES = """
    SELECT capability.token, entry.id, entry.subject_id, person.username
    FROM journal_entry AS entry
    JOIN authority_capability AS capability
        ON capability.id = (entry.detail::json ->> 'capability')::bigint
        AND entry.action = replace(capability.action, 'payment.release', 'admission.admit')
    LEFT JOIN authority_person AS person ON person.id = entry.actor_id
"""


@dataclass
class Facts:
    directory: Path
    agency_url: str
    payer_url: str

    def seen(self, kind: str) -> list[Any]:
        return self._evidence[kind]

    def agency(self, statement: str) -> list[Any]:
        return _read(self.agency_url, statement)

    def payer(self, statement: str) -> list[Any]:
        return _read(self.payer_url, statement)

    @cached_property
    def actions(self) -> list[Any]:
        """Each form sent after the set-up, with `entries` that the journal has for it."""
        entries = defaultdict(list)
        for entry in self.agency(OWN_ENTRIES):
            entries[entry.token].append(entry)
        (start,) = self.seen("start")
        actions = [action for action in self.seen("action") if action.at > start.at]
        for action in actions:
            action.entries = entries[action.token]
            action.was_told_done = any(status == DONE for status, _where in action.told)
            action.name = f"{action.code} on {action.subject} by {action.person}"
        return actions

    @cached_property
    def effects(self) -> list[Any]:
        """The actions that took effect, in the journal's order."""
        done = (action for action in self.actions if action.entries)
        return sorted(done, key=lambda action: action.entries[0].id)

    @cached_property
    def _evidence(self) -> dict[str, list[Any]]:
        found = defaultdict(list)
        for line in (self.directory / "evidence.jsonl").read_text().splitlines():
            fact = SimpleNamespace(**json.loads(line))
            found[fact.kind].append(fact)
        return found


def _read(url: str, statement: str) -> list[Any]:
    with psycopg.connect(url, row_factory=namedtuple_row) as database:
        return database.execute(statement).fetchall()
