"""Entries store codes. They are put into the reader's words here, when they are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import ACTIONS
from workbench.authority.actors import ActorKind
from workbench.authority.policy import Policy
from workbench.authority.roles import Role
from workbench.journal.models import Entry
from workbench.lazy import StrOrPromise
from workbench.ui import formats
from workbench.ui.history.retelling import renamed, retold


class Fact(NamedTuple):
    label: StrOrPromise
    show: formats.Format = formats.text


# Each app adds its own, in its `wording` module.
EVENTS: dict[str, StrOrPromise] = {}
FACTS: dict[str, Fact] = {}
ROUTES: dict[str, str] = {}  # A subject type's page, by its URL name.
UNSHOWN = {"office_id", "parent_id", "stored"}  # Facts that are there to be looked up by.
MINOR: set[str] = set()  # Events that only their own subject's timeline shows.
DAMAGED = _("Damaged entry")


def title(code: str, policy: Policy | None = None) -> StrOrPromise:
    return ACTIONS[code].done if code in ACTIONS else EVENTS.get(code, code)


ROUTES["policyversion"] = "policy_version"
FACTS.update(
    attempted=Fact(_("Tried"), lambda code, policy: str(getattr(ACTIONS.get(code), "label", code))),
    refusal=Fact(_("Refused as")),
    exported=Fact(_("Records")),
    selection=Fact(_("Selection")),
)


class Change(NamedTuple):
    label: StrOrPromise
    before: StrOrPromise
    after: StrOrPromise


@dataclass(frozen=True)
class Told:
    """An entry in words."""

    at: datetime
    title: StrOrPromise
    subject: str
    url: str
    who: StrOrPromise
    capacity: str
    reason: str
    changes: list[Change]
    is_damaged: bool


def tell(entry: Entry, policy: Policy) -> Told:
    facts = entry.facts
    before, after = facts.get("before", {}), facts.get("after", {})
    route = ROUTES.get(entry.subject_type)
    changes = []
    for name in after | before:
        if name in UNSHOWN:
            continue
        fact = FACTS.get(name, Fact(name))
        old, new = (
            "" if values.get(name) in (None, "") else fact.show(values[name], policy)
            for values in (before, after)
        )
        if old != new:
            changes.append(Change(fact.label, old, new))
    return Told(
        at=entry.at,
        title=title(entry.action),
        subject=renamed(facts.get("subject", "")) if facts else str(DAMAGED),
        url=reverse(route, args=[entry.subject_id]) if route and facts else "",
        who=who(facts),
        capacity=f"{Role(facts['role']).label}, {facts['from_office']}" if "role" in facts else "",
        reason=retold(facts.get("reason", "")),
        changes=changes,
        is_damaged=not entry.is_genuine,
    )


def who(facts: Mapping[str, Any]) -> StrOrPromise:
    if not facts:
        return _("Unknown")
    return facts.get("name") or ActorKind(facts["actor"]).label
