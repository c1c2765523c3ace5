from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.forms import NoteForm
from reviews.agreements.models import Review
from reviews.agreements.policy import Reviews
from reviews.casework import effects, queries
from reviews.codes import REVIEW_OVERDUE, STATUS_AFTER, ReviewKind, ReviewOutcome
from reviews.lifecycle.caregivers.forms import WhoseDeathField, clean_whose_death
from reviews.lifecycle.forms import bind_checkbox, confirm_amount
from workbench.authority.access import AccessContext
from workbench.authority.forms import ActionForm
from workbench.forms.fields import MEGABYTE, DayField, FilesField, MoneyField, NoteField
from workbench.lazy import StrOrPromise
from workbench.ui import formats

# The answers that are stored unchanged on `Findings`.
FINDINGS_FIELDS = (
    "completed_on",
    "outcome",
    "monthly_amount",
    "effective_on",
    "reason",
    "whose_death",
    "note",
    "evidence_reference",
)


class FindingsForm(ActionForm):
    subject: Review

    outcome = forms.ChoiceField(
        label=_("Outcome"),
        widget=forms.RadioSelect,
        error_messages={
            "required": _("Choose an outcome."),
            "invalid_choice": _("Choose a listed outcome. Only a renewal can change the amount."),
        },
    )
    monthly_amount = MoneyField(label=_("New monthly amount"), required=False)
    effective_on = DayField(
        label=_("New amount applies from"),
        help_text=_("Leave this blank to use the completion date."),
        required=False,
    )
    reason = forms.ChoiceField(label=_("Reason"), required=False)
    whose_death = WhoseDeathField()
    completed_on = DayField(
        label=_("Completion date"),
        help_text=_(
            "The next reviews are scheduled from this date. If you suspend or end the agreement, "
            "payments stop on this date."
        ),
        error_messages={"required": _("Enter the date when you completed the review.")},
    )
    note = NoteField(label=_("What you found"), required=False)
    evidence_reference = forms.CharField(
        label=_("Evidence reference"),
        help_text=_("Say where the evidence is filed, such as a folder or document number."),
        max_length=200,
        required=False,
    )
    attachments = FilesField(
        label=_("Evidence files"),
        help_text=_("Up to ten files of 10 MB each."),
        most_bytes=10 * MEGABYTE,
        required=False,
    )
    keep_files = forms.BooleanField(
        label=_("Keep the files already attached"), required=False, initial=True
    )
    # This is the draft button. As a field, it counts in the digest of the answers.
    draft = forms.BooleanField(required=False)

    def configure_fields(self) -> None:
        review, policy = self.subject, self.access.policy
        outcomes = dict(ReviewOutcome.choices)
        if review.kind == ReviewKind.PAPER:
            del outcomes[ReviewOutcome.CHANGED]
        self.choose("outcome", outcomes)
        reasons = {
            status.label: policy[Reviews].reason_choices(status) for status in STATUS_AFTER.values()
        }
        for choices in reasons.values():
            choices.pop(REVIEW_OVERDUE, None)
        self.choose("reason", {"": _("Choose a reason"), **reasons})
        self.initial = {"completed_on": self.access.today}
        if last := review.findings:
            self.initial = {name: getattr(last, name) for name in FINDINGS_FIELDS}
            if last.effective_on == last.completed_on:
                # It was left to follow the completion date, and must follow a new one too.
                self.initial["effective_on"] = None
            if last.monthly_amount is not None:
                self.initial["monthly_amount"] = formats.plain_money(last.monthly_amount, policy)
        if review.draft:
            day = self.fields["completed_on"].to_python(review.draft.answers["completed_on"])
            self.initial = review.draft.answers | {"completed_on": day}
        if review.files:
            self.fields["keep_files"].help_text = ", ".join(file.name for file in review.files)
        else:
            del self.fields["keep_files"]
        del self.fields["draft"]
        if self.data.get("draft"):
            for field in self.fields.values():
                field.required = False

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        kept = len(self.subject.files) if answers.get("keep_files") else 0
        if kept + len(answers.get("attachments", ())) > FilesField.most_files:
            self.add_error(
                "attachments", _("That is more than ten files, counting those already attached.")
            )
        if self.data.get("draft"):
            answers["draft"] = {name: self.data.get(name, "") for name in FINDINGS_FIELDS}
            return answers
        if not (outcome := answers.get("outcome")):
            return answers
        if outcome == ReviewOutcome.CHANGED:
            if answers.get("monthly_amount", "") is None:
                self.add_error("monthly_amount", _("Enter the new monthly amount."))
            confirm_amount(self, self.subject.agreement.programme)
            answers["effective_on"] = answers.get("effective_on") or answers.get("completed_on")
        else:
            for name in ("monthly_amount", "effective_on"):
                self._require_blank(
                    name, None, _("This outcome does not change the amount. Clear this answer.")
                )
        if outcome not in STATUS_AFTER:
            self._require_blank(
                "reason", "", _("This outcome does not need a reason. Clear this answer.")
            )
        clean_whose_death(self, answers)
        return answers

    def _require_blank(self, name: str, blank: str | None, fault: StrOrPromise) -> None:
        """Refuse an answer that does not apply, or drop it if the form itself filled it in."""
        if self.cleaned_data.get(name, blank) == blank:
            return
        if self.data[name] == str(self.initial.get(name)):
            self.cleaned_data[name] = blank
        else:
            self.add_error(name, fault)


class DecisionForm(ActionForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The shortcut only focuses the last field, so that no single key makes a decision.
        [*self.fields.values()][-1].widget.attrs["data-key"] = "d"


class ApprovalForm(DecisionForm):
    date_checked = forms.BooleanField(
        error_messages={"required": _("Confirm the date, or return the findings for a new one.")}
    )
    note = NoteField(
        label=_("Note (optional)"),
        help_text=_("This goes in the history. The family does not see it."),
        required=False,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if box := self.fields.get("date_checked"):
            bind_checkbox(self, "date_checked", about=(box.label, box.help_text))

    def configure_fields(self) -> None:
        review, findings = self.subject, self.subject.findings
        if review.awaits_approval and (
            warnings := effects.date_warnings(review, findings, self.access)
        ):
            day = formats.day(findings.effective_on or findings.completed_on, self.access.policy)
            self.fields["date_checked"].label = _("Yes, apply this from %s") % day
            self.fields["date_checked"].help_text = " ".join(warnings)
        else:
            del self.fields["date_checked"]


class ReinstatingForm(ApprovalForm):
    on = DayField(
        label=_("Payments start again from"), error_messages={"required": _("Enter the date.")}
    )

    field_order = ["on"]

    def configure_fields(self) -> None:
        super().configure_fields()
        self.initial = {"on": self.subject.agreement.status_since}


class ReturnForm(DecisionForm):
    reason = NoteField(
        label=_("What needs to change"),
        error_messages={"required": _("Say what needs to change.")},
    )


def window_in_words(review: Review, access: AccessContext) -> str:
    """Return a sentence that says until when the review can normally be rescheduled."""
    end = queries.window_ends(review, access)
    if end < access.today:
        sentence = gettext("The usual time to reschedule this review ended on %s.")
    else:
        sentence = gettext("The usual range for a new due date is today through %s.")
    return sentence % formats.day(end, access.policy)


class RescheduleForm(NoteForm):
    due_on = DayField(label=_("New due date"), error_messages={"required": _("Enter the date.")})

    def configure_fields(self) -> None:
        self.initial = {"due_on": self.subject.due_on}
        self.fields["due_on"].help_text = window_in_words(self.subject, self.access)
