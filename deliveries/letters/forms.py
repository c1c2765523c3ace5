from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.letters.queries import to_confirm, to_take_out
from workbench.authority.forms import ActionForm
from workbench.people.forms import ReasonForm


class BatchForm(ActionForm):
    """Reads and checks the letters once, for both its fields and its page."""

    def fit(self) -> None:
        self.letters = list(to_confirm(self.subject, self.access))
        self.take_out = to_take_out(self.letters, self.access)


class NotPostedForm(BatchForm, ReasonForm):
    pass


class PostedForm(BatchForm):
    left_out = forms.TypedMultipleChoiceField(
        label=_("Tick any letter that was not posted"),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    had_gone = forms.BooleanField(
        label=_("The letters to take out were already posted, unless ticked above"), required=False
    )

    def fit(self) -> None:
        super().fit()
        self.choose("left_out", {row.pk: f"{row}, {row.sheet.addressee}" for row in self.letters})
        if not self.take_out:
            del self.fields["had_gone"]

    def clean(self) -> dict[str, Any]:
        """Require an answer for each letter to take out, since neither default is safe.

        One would lose a letter, and the other might repeat it.
        """
        answers = self.cleaned_data
        unanswered = [
            str(row) for row in self.take_out if row.pk not in answers.get("left_out", ())
        ]
        if unanswered and not answers.get("had_gone"):
            sentence = _("Say what became of %s. Tick it, or confirm that it was already posted.")
            self.add_error("left_out", sentence % "; ".join(unanswered))
        return answers
