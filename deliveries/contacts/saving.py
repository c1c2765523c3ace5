"""Saving a change to a recipient, with its journal entry and the hints for open pages."""

from collections.abc import Mapping
from typing import Any

from deliveries.recipients.models import Recipient
from workbench.authority.hints import Hint
from workbench.authority.proofs import Proof

# The journal words these facts differently for other kinds of record.
AMBIGUOUS_FIELDS = ("name", "owner", "office", "enabled")


def save(
    recipient: Recipient,
    values: Mapping[str, Any],
    *,
    proof: Proof,
    reason: str = "",
    event: str = "",
) -> dict[str, Any]:
    """Save values that the caller's proof covers, and return those that they replaced."""
    before = {name: getattr(recipient, name) for name in values}
    Recipient.objects.filter(pk=recipient.pk).update(**values)
    recipient.refresh_from_db(fields=[*values, "epoch"])
    proof.record(
        recipient, event=event, before=_as_facts(before), after=_as_facts(values), reason=reason
    )
    for tie in recipient.ties.select_related("case__owner"):
        proof.transaction.journal.hints.add(Hint.about(*recipient.key, tie.place))
    return before


def _as_facts(values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"recipient_{k}" if k in AMBIGUOUS_FIELDS else k: value for k, value in values.items()}
