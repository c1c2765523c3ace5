"""An action as a page shows it: a link, a form, or the reason why it is unavailable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from django.urls import reverse

from workbench.authority import bulk, capabilities, rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.forms import ActionForm, BulkAction, FormAction
from workbench.authority.models import Subject
from workbench.authority.refusals import Refusal
from workbench.ui import merging


@dataclass(frozen=True)
class Offer:
    access: AccessContext
    action: FormAction[Any]
    subject: Subject | None
    refusal: Refusal | None
    form: ActionForm | None = None
    token: str = ""
    rows: Sequence[tuple[Subject, Refusal | None]] = ()  # The rows ticked for a bulk action.

    @property
    def url(self) -> str:
        subject_id = capabilities.AGENCY if self.subject is None else self.subject.pk
        return reverse("do", args=[self.action.code, subject_id])

    @property
    def ready_rows(self) -> int:
        return sum(refusal is None for _row, refusal in self.rows)

    def on_rows(self, ids: Sequence[int]) -> "Offer":
        if not isinstance(action := self.action, BulkAction):
            return self
        found = bulk.visible_rows(self.access, action, ids)
        return replace(
            self, rows=[(row, rules.why_not(self.access, action.each, row)) for row in found]
        )

    def showing(self, form: ActionForm) -> "Offer":
        if self.rows:
            form.narrow_to_rows([row for row, _refusal in self.rows])
        return replace(self, form=form)

    def opened(self, form: ActionForm | None = None) -> "Offer":
        """Return this offer with its form and, if the action is available, a new capability."""
        if self.refusal:
            return self.showing(form) if form else self
        form = form or self.action.form(access=self.access, subject=self.subject)
        return replace(
            self.showing(form),
            token=capabilities.issue(
                self.access,
                self.action,
                self.subject,
                [row for row, _refusal in self.rows],
                skipped=[row.pk for row, refusal in self.rows if refusal],
                initial=merging.digests(form),
            ),
        )


def offer(access: AccessContext, code: str, subject: Subject | None = None) -> Offer:
    """Return the action as this person may take it. Nothing is written until it is opened."""
    action = cast(FormAction[Any], ACTIONS[code])
    return Offer(access, action, subject, rules.why_not(access, code, subject))
