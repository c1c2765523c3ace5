"""The words for the codes that journal entries store, gathered from each topic's `labels.py`."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import ACTIONS
from workbench.authority.models import PolicyVersion
from workbench.lazy import StrOrPromise
from workbench.ui import formats


class Fact(NamedTuple):
    """How to show one of the values in an entry's `before` and `after`."""

    label: StrOrPromise
    show: formats.Format = formats.text
    is_technical: bool = False  # It is shown only under Technical details.


# Given a record's id and an entry's facts, it returns the record's name in the reader's language.
RecordName = Callable[[int, Mapping[str, Any]], StrOrPromise]


def numbered(model: Callable[..., object]) -> RecordName:
    """Name the records of a model that are known by their id alone, such as "Batch 12"."""
    return lambda pk, facts: str(model(pk=pk))


REFUSALS = {
    "not-found": _("No access to the record, or no such record"),
    "not-permitted": _("No permission"),
    "no-capability": _("They had not opened the form"),
    "shut-out": _("Access was being checked after a restore"),
    "conflict": _("The record did not allow it at the time"),
    "already-used": _("The form had already been sent"),
    "stale": _("The form was out of date"),
}
# Titles for what an action causes. An action's own title is its `done`.
EVENTS: dict[str, StrOrPromise] = {}
# Routine steps, which a case's timeline leaves to the timeline of their own record.
ROUTINE_EVENTS: set[str] = set()
FACTS = {
    "attempted": Fact(_("Tried"), lambda code, _: str(getattr(ACTIONS.get(code), "label", code))),
    "refusal": Fact(_("Why"), formats.choice(REFUSALS)),
    "exported": Fact(_("Records")),
    "selection": Fact(_("Selection"), is_technical=True),
}
# By subject type: how to name a record that the workbench named, and not a person.
NAMES = {"policyversion": numbered(PolicyVersion)}


def include(labels: ModuleType) -> None:
    """Add what a topic's `labels.py` declares."""
    EVENTS.update(getattr(labels, "EVENTS", {}))
    ROUTINE_EVENTS.update(getattr(labels, "ROUTINE_EVENTS", ()))
    FACTS.update(getattr(labels, "FACTS", {}))
    NAMES.update(getattr(labels, "NAMES", {}))
