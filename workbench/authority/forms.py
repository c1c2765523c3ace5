import hashlib
import json
from collections.abc import Sequence
from typing import Any, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.crypto import salted_hmac

from workbench.authority.standing import Standing


class ActionForm(forms.Form):
    """The person's own input to an action, and nothing that says who, what or where to."""

    # The browser's own bubbles would stand in for the error summary, which reads better.
    use_required_attribute = False

    def __init__(self, *args: Any, standing: Standing, subject: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.standing = standing
        self.subject = subject
        self.fit()

    def fit(self) -> None:
        """Set the choices and initial values that depend on the subject or the policy."""

    def fit_rows(self, rows: Sequence[Any]) -> None:
        """Narrow a bulk action's choices to those that suit its rows, before it is drawn."""

    def choose(self, name: str, choices: Any) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices

    def content(self) -> str:
        """A digest of the answers as they were sent. It is keyed, since one may be a password."""
        answers = {
            name: field.widget.value_from_datadict(self.data, self.files, name)
            for name, field in self.base_fields.items()
        }
        text = json.dumps(answers, default=lambda file: (file.name, file_digest(file)))
        return salted_hmac("capability", text, algorithm="sha256").hexdigest()


def file_digest(file: UploadedFile) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
