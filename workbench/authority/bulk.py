"""Carries out a bulk action, with one capability, and a proof or a reason for every row."""

from collections.abc import Sequence
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.capabilities import SKIPPED, pins_of
from workbench.authority.forms import BulkAction, Outcome
from workbench.authority.models import Capability, Subject
from workbench.authority.proofs import Transaction
from workbench.authority.refusals import Invalid, Refusal, Stale

MOST_ROWS = 500


def visible_rows(access: AccessContext, action: BulkAction, ids: Sequence[int]) -> list[Subject]:
    rows = action.model.visible_to(access).filter(pk__in=ids).order_by("pk")
    return list(rows.select_related(*action.model.loaded_with))


def run(
    current: Transaction, action: BulkAction, capability: Capability, answers: dict[str, Any]
) -> Outcome:
    pinned = {int(pk): pins for pk, pins in capability.selection.items()}
    if not pinned:
        raise Invalid(_("No row was selected."))
    proofs, report = [], []
    for row in visible_rows(current.access, action, list(pinned)):
        seen = dict(pinned[row.pk])
        was_skipped = seen.pop(SKIPPED, False)
        try:
            if pins_of(current.access, action.single, row) != seen:
                raise Stale(_("This row changed after you opened the form."))
            proof = current.prove(row, code=action.each)
            if was_skipped:
                raise Stale(_("The form said that this row would be skipped. Select it again."))
            action.check_row(proof, answers)
        except Refusal as refusal:
            report.append((row.pk, str(refusal)))
        else:
            proofs.append(proof)
            report.append((row.pk, ""))
    action.run_rows(proofs, answers)
    counts = {"action": action.done, "done": len(proofs), "all": len(pinned)}
    url = reverse("bulk_report", args=[capability.pk])
    return Outcome(_("%(action)s: %(done)d of %(all)d.") % counts, url, report)
