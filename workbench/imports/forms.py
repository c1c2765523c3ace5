from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from workbench.authority.forms import ActionForm
from workbench.forms.fields import FileField, MonthField
from workbench.imports.importer import IMPORTERS
from workbench.tables import ENCODINGS, MAX_BYTES


class UploadForm(ActionForm):
    kind = forms.ChoiceField(
        label=_("What the file holds"),
        help_text=_("Import offices first, then staff, then agreements."),
        widget=forms.RadioSelect,
    )
    file = FileField(
        label=_("File"),
        help_text=_("CSV or XLSX, up to 250 MB and 1,000,000 rows."),
        most_bytes=MAX_BYTES,
    )
    payable_from = MonthField(
        label=_("First month that the workbench pays"),
        help_text=_("For agreements. No earlier month is ever paid."),
        required=False,
    )
    date_order = forms.ChoiceField(
        label=_("Order of day and month"),
        required=False,
        choices={
            "": _("Work it out from the file"),
            "mdy": _("Month first, as in 12/31/2026"),
            "dmy": _("Day first, as in 31/12/2026"),
        },
    )
    encoding = forms.ChoiceField(
        label=_("Encoding of a CSV file"),
        help_text=_(
            "Choose one if the file was saved as CSV (Macintosh) or CSV (MS-DOS), "
            "or if accented names look wrong in the preview."
        ),
        required=False,
        choices={
            "": _("UTF-8, or your agency's usual one"),
            # Refusals and the manual call an encoding by its short name.
            **{name: format_lazy("{}, {}", label, name) for name, label in ENCODINGS.items()},
        },
    )

    def fit(self) -> None:
        self.choose("kind", {kind: importer.label for kind, importer in IMPORTERS.items()})

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        importer = IMPORTERS.get(answers.get("kind", ""))
        if importer and importer.needs_payable_from and answers.get("payable_from", True) is None:
            self.add_error("payable_from", _("Name the first month that the workbench pays."))
        return answers


class ConfirmForm(ActionForm):
    confirm = forms.BooleanField(
        label=_("I have checked these rows, and they are right"),
        error_messages={"required": _("Confirm the rows, or fix the file and upload it again.")},
    )

    def fit(self) -> None:
        if not (self.subject.summary or {}).get("doubts"):
            del self.fields["confirm"]
