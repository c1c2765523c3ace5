from typing import Any

from django.utils.translation import gettext_lazy as _

from workbench.authority.forms import ActionForm
from workbench.forms.fields import NoteField


class NoteForm(ActionForm):
    """A form whose last field is a note for the history."""

    note = NoteField(
        label=_("Note (optional)"),
        help_text=_("It goes in the history, not in any notice."),
        required=False,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["note"] = self.fields.pop("note")
