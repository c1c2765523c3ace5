import hashlib
import json
from collections.abc import Sequence
from typing import Any, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

from workbench.authority.standing import Standing
from workbench.pages.fields import MoneyField
from workbench.pages.typed import CONTROL, tidy


class ActionForm(forms.Form):
    """The person's own input to an action, and nothing that says who, what or where to."""

    # The browser's own bubbles would stand in for the error summary, which reads better.
    use_required_attribute = False

    def __init__(self, *args: Any, standing: Standing, subject: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.standing = standing
        self.subject = subject
        self.fit()
        data = self.data = cast(Any, self.data).copy()
        self.doubled = [name for name in self.fields if self._is_doubled(name)]
        for name, field in self.fields.items():
            # A browser would cut pasted text short without a word. Too much is refused instead.
            field.widget.attrs.pop("maxlength", None)
            if isinstance(field, MoneyField):
                field.currency = standing.policy.agency.currency
            if _is_line(field) and isinstance(typed := data.get(name), str):
                data[name] = tidy(typed)

    def fit(self) -> None:
        """Set the choices and initial values that depend on the subject or the policy."""

    def fit_rows(self, rows: Sequence[Any]) -> None:
        """Narrow a bulk action's choices to those that suit its rows, before it is drawn."""

    def choose(self, name: str, choices: Any) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices

    def full_clean(self) -> None:
        super().full_clean()
        for name, field in self.fields.items():
            answer = getattr(self, "cleaned_data", {}).get(name)
            if name in self.doubled:
                self.add_error(name, _("This was answered twice, in different ways."))
            elif _is_line(field) and isinstance(answer, str) and CONTROL.search(answer):
                self.add_error(name, _("This has a control character. Remove it."))

    def _is_doubled(self, name: str) -> bool:
        """Django would take the last answer, and say nothing of the others."""
        takes_many = getattr(self.fields[name].widget, "allow_multiple_selected", False)
        answers = self.data.getlist(name) if isinstance(self.data, MultiValueDict) else ()
        return not takes_many and len(set(answers)) > 1

    def content(self) -> str:
        """A digest of the answers as they were sent. It is keyed, since one may be a password."""
        answers = {
            name: field.widget.value_from_datadict(self.data, self.files, name)
            for name, field in self.base_fields.items()
        }
        text = json.dumps(answers, default=lambda file: (file.name, file_digest(file)))
        return salted_hmac("capability", text, algorithm="sha256").hexdigest()


def _is_line(field: forms.Field) -> bool:
    """One line of typed text. A password is taken exactly as it comes."""
    return isinstance(field.widget, forms.TextInput | forms.EmailInput)


def file_digest(file: UploadedFile) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
