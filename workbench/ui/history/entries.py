"""Puts journal entries into the reader's words, from their codes and facts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from django.apps import apps
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import ACTIONS
from workbench.authority.actors import ActorKind
from workbench.authority.forms import FormAction
from workbench.authority.models import Subject
from workbench.authority.policy import Policy
from workbench.authority.roles import Role
from workbench.journal.models import Entry
from workbench.lazy import StrOrPromise
from workbench.ui.history.labels import EVENTS, FACTS, NAMES, Fact

DAMAGED = _("Damaged entry")
# These are stored for queries and for `workbench verify`, and mean nothing to a reader.
HIDDEN_FACTS = {"office_id", "parent_id", "review_id", "stored"}


class Change(NamedTuple):
    label: StrOrPromise
    before: StrOrPromise
    after: StrOrPromise


@dataclass(frozen=True)
class Description:
    at: datetime
    title: StrOrPromise
    subject: str
    url: str
    who: StrOrPromise
    capacity: str  # The role and office that they acted in.
    reason: str
    changes: list[Change]
    technical_changes: list[Change]
    is_damaged: bool
    is_own_act: bool  # A person sent a form to do this, so the title can name them.

    @property
    def headline(self) -> StrOrPromise:
        if not self.is_own_act:
            return self.title
        return gettext("%(done)s by %(person)s") % {"done": self.title, "person": self.who}


def describe(entry: Entry, policy: Policy) -> Description:
    facts, route = entry.facts, _url_names().get(entry.subject_type)
    return Description(
        at=entry.at,
        title=title(entry.action),
        subject=record_name(entry.subject_type, entry.subject_id, facts),
        url=reverse(route, args=[entry.subject_id]) if route and facts else "",
        who=actor_name(facts),
        capacity=f"{Role(facts['role']).label}, {facts['from_office']}" if "role" in facts else "",
        reason=stored_text(facts.get("reason", "")),
        changes=list(_changes(entry, policy, technical=False)),
        technical_changes=list(_changes(entry, policy, technical=True)),
        is_damaged=not entry.is_genuine,
        is_own_act=facts.get("actor") == ActorKind.PERSON
        and isinstance(ACTIONS.get(entry.action), FormAction),
    )


def title(code: str, policy: Policy | None = None) -> StrOrPromise:
    return ACTIONS[code].done if code in ACTIONS else EVENTS.get(code, code)


def actor_name(facts: Mapping[str, Any]) -> StrOrPromise:
    if not facts:
        return _("Unknown")
    return facts.get("name") or ActorKind(facts["actor"]).label


def record_name(subject_type: str, subject_id: int | None, facts: Mapping[str, Any]) -> str:
    """Return the name that an entry's record had at the time."""
    if not facts:
        return str(DAMAGED)
    if subject_type in NAMES and subject_id is not None:
        return str(NAMES[subject_type](subject_id, facts))
    return str(facts.get("subject", ""))


def stored_text(text: str) -> str:
    """Translate a reason or a receipt that the workbench wrote. Typed text is unchanged."""
    return gettext(text) if text.endswith(".") else text


def _changes(entry: Entry, policy: Policy, *, technical: bool) -> Iterator[Change]:
    before, after = entry.facts.get("before", {}), entry.facts.get("after", {})
    for name in {**after, **before}:
        fact = FACTS.get(name) or _form_field(entry.action, name)
        if name not in HIDDEN_FACTS and fact.is_technical == technical:
            old, new = (
                "" if values.get(name) in (None, "") else fact.show(values[name], policy)
                for values in (before, after)
            )
            if old != new:
                yield Change(fact.label, old, new)


def _form_field(code: str, name: str) -> Fact:
    """Label a fact that no `labels.py` names as the action's form labels its field."""
    action = ACTIONS.get(code)
    field = action.form.base_fields.get(name) if isinstance(action, FormAction) else None
    return Fact(field.label) if field and field.label else Fact(name, is_technical=True)


@cache
def _url_names() -> dict[str | None, str]:
    return {m._meta.model_name: m.url_name for m in apps.get_models() if issubclass(m, Subject)}
