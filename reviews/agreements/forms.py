from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from workbench.authority.forms import ActionForm
from workbench.forms.fields import NoteField


class NotedForm(ActionForm):
    """Its last question is why, for the history."""

    note = NoteField(
        label=_("Note (optional)"),
        help_text=_("It goes in the history, not in any notice."),
        required=False,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["note"] = self.fields.pop("note")

    def offer(self, name: str, rows: Any) -> None:
        cast("forms.ModelChoiceField[Any]", self.fields[name]).queryset = rows
