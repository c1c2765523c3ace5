"""Keeps a stale form from undoing what someone else changed while it was open.

An edit form sends every field, also those that were left as they opened. If it came back as it was
sent, the next press would put the old values back. So each capability keeps digests of the answers
that its form opened with, which tell this person's changes from the other's.
"""

from typing import Any, cast

from django import forms
from django.http import QueryDict
from django.utils.choices import flatten_choices

from workbench.authority import capabilities
from workbench.authority.forms import ActionForm, FormAction
from workbench.authority.models import Capability
from workbench.authority.tokens import digest


def digests(form: ActionForm) -> dict[str, list[str]]:
    """Return digests of the form's initial answers, leaving out the fields that have none."""
    filled = (field for field in form if field.initial is not None)
    return {field.name: _digests(as_sent(field, field.initial)) for field in filled}


def catch_up(form: ActionForm, capability: Capability, action: FormAction[Any]) -> None:
    """Put into a bound form what has changed since its capability was issued."""
    moved = capabilities.changed_pins(capability, form.access, action, form.subject)
    if "policy" in moved:
        form.merge(int(capability.pins["policy"]))
    if capability.initial is not None and moved - {"gate", "policy"}:
        for field in form:
            # A date that opens as today has moved with the clock, and nobody changed it.
            if field.initial != form.access.today and not field.widget_type.startswith("file"):
                _merge_field(form, field, capability.initial.get(field.name, []))


def _merge_field(form: ActionForm, field: forms.BoundField, before: list[str]) -> None:
    mine, theirs = as_sent(field, field.data), as_sent(field, field.initial)
    if _digests(theirs) == before or mine == theirs:
        return
    if getattr(field.field.widget, "allow_multiple_selected", False):
        added = [each for each in theirs if _digest(each) not in before and each not in mine]
        merged = [each for each in mine if each in theirs or _digest(each) not in before] + added
    elif _digests(mine) == before:
        merged = theirs
    else:
        choices: Any = flatten_choices(getattr(field.field, "choices", ()))
        labels = {str(value): str(label) for value, label in choices}
        form.contested.append((str(field.label), "".join(labels.get(t, t) for t in theirs)))
        return
    if merged != mine:
        cast(QueryDict, form.data).setlist(field.name, merged)
        form.updated.append(str(field.label))


def as_sent(field: forms.BoundField, value: Any) -> list[str]:
    """Return the values that a browser sends for a field that shows this value."""
    if field.widget_type == "checkbox":
        return ["on"] if value else []
    shown = field.field.widget.format_value(field.field.prepare_value(value))
    values = shown if isinstance(shown, list) else [shown or ""]
    return sorted(filter(None, (each.replace("\r\n", "\n").strip() for each in values)))


def _digests(values: list[str]) -> list[str]:
    return [_digest(each) for each in values]


def _digest(value: str) -> str:
    return digest(value)[:16]
