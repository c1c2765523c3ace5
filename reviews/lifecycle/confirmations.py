"""Warnings about likely mistakes, which a person must confirm in a form or an import."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, cast

from django import forms
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from reviews.agreements.duplicates import Duplicate
from reviews.agreements.policy import Reviews, programme_name
from workbench.authority.forms import ActionForm
from workbench.authority.policy import Policy
from workbench.ui import formats

MAX_NAMED = 5


def amount_warning(amount: Decimal, program: str, policy: Policy) -> str:
    """Return why this monthly amount must be confirmed, or nothing if it is a plausible one."""
    lowest, highest = policy[Reviews].plausible_amounts(program)
    if lowest <= amount <= highest:
        return ""
    sentence = _(
        "%(amount)s is outside the usual range for %(program)s, which is %(lowest)s to "
        "%(highest)s a month. Check the decimal point."
    )
    amounts = {"amount": amount, "lowest": Decimal(lowest), "highest": Decimal(highest)}
    formatted = {name: formats.money(each, policy) for name, each in amounts.items()}
    return sentence % {"program": programme_name(program, policy), **formatted}


def duplicate_warning(others: Sequence[Duplicate]) -> str:
    """Return the warning of a duplicate. It names only agreements that its reader may see."""
    if not (references := [other.reference for other in others if other.is_visible]):
        return _("This child and caregiver may already have an agreement, so could be paid twice.")
    sentence = _("This looks like the same child and caregiver as %s, so could be paid twice.")
    return sentence % ", ".join(references[:MAX_NAMED])


def confirm_amount(form: ActionForm, program: str, *, present: Decimal | None = None) -> None:
    """Ask the person to confirm the form's monthly amount, if it is new and implausible."""
    amount = form.cleaned_data.get("monthly_amount")
    if amount is None or amount == present:
        return
    if warning := amount_warning(amount, program, form.access.policy):
        label = _("Confirm %s a month") % formats.money(amount, form.access.policy)
        _require_checkbox(
            form,
            "confirm_amount",
            warning,
            label,
            about=(program, amount.normalize()),
            after="monthly_amount",
        )


def confirm_not_duplicate(form: ActionForm, others: Sequence[Duplicate], *, after: str) -> None:
    """Ask the person to confirm that the agreement is none of these others, if there are any."""
    if others:
        label = _("Confirm that this is not a duplicate")
        about = [other.reference for other in others]
        _require_checkbox(
            form, "confirm_duplicate", duplicate_warning(others), label, about=about, after=after
        )


def _require_checkbox(
    form: ActionForm, name: str, warning: str, label: str, *, about: object, after: str
) -> None:
    """Add a box to the form, and refuse the form with the warning until the box is ticked."""
    order = list(form.fields)
    form.fields[name] = forms.BooleanField(label=label, required=False)
    form.order_fields([*order[: order.index(after) + 1], name])
    bind_checkbox(form, name, about=about)
    if name not in form.data:
        form.add_error(name, warning)


def bind_checkbox(form: ActionForm, name: str, *, about: object) -> None:
    """Derive a checkbox's value from `about`, so that a tick for anything else is ignored."""
    value = salted_hmac(name, repr(about), algorithm="sha256").hexdigest()[:16]
    form.fields[name].widget.attrs["value"] = value
    if form.data.get(name) not in (value, "on"):
        cast(dict[str, Any], form.data).pop(name, None)
