import re
from datetime import date
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext, pgettext_lazy

from deliveries.messages.models import Message
from deliveries.notices import excess_length
from workbench.authority.forms import ActionForm
from workbench.forms.fields import DayField, NoteField

# The approver could not see these: controls, and marks that reverse the order of what follows.
ALL_VISIBLE = RegexValidator(
    re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]"),
    _("This text has an invisible character. Type it again instead of pasting it."),
    inverse_match=True,
)


def too_long(channel: str, subject: str, body: str) -> str:
    """Return a sentence if the text is too long for this channel, or else a blank."""
    if not (over := excess_length(channel, subject, body)):
        return ""
    sentence = ngettext(
        "This is %d character too long for Telegram, where an emoji counts as two.",
        "This is %d characters too long for Telegram, where an emoji counts as two.",
        over,
    )
    return sentence % over


class LineField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())


class TextForm(ActionForm):
    subject_line = LineField(
        label=pgettext_lazy("message", "Subject"), max_length=200, validators=[ALL_VISIBLE]
    )
    body = NoteField(
        label=_("Text"),
        help_text=_("It goes exactly as written, as plain text."),
        max_length=20_000,
        widget=forms.Textarea(attrs={"rows": 12}),
        validators=[ALL_VISIBLE],
    )

    def configure_fields(self) -> None:
        if isinstance(self.subject, Message):
            newest = self.subject.newest
            self.initial = {"subject_line": newest.subject, "body": newest.body}

    def clean(self) -> dict[str, Any]:
        answers, channel = self.cleaned_data, self.subject.recipient.channel
        if not self.errors and (why := too_long(channel, answers["subject_line"], answers["body"])):
            self.add_error("body", why)
        return answers


class ActivateForm(ActionForm):
    starts_on = DayField(label=_("From"))

    def configure_fields(self) -> None:
        self.initial = {"starts_on": self.access.today}

    def clean_starts_on(self) -> date:
        day: date = self.cleaned_data["starts_on"]
        if day < self.access.today:
            raise forms.ValidationError(_("That day has passed. Give today or a later day."))
        return day
