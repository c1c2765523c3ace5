from unicodedata import normalize

from django import forms
from django.utils.translation import gettext_lazy as _


class CodeForm(forms.Form):
    use_required_attribute = False

    code = forms.CharField(
        label=_("Code"),
        max_length=40,
        widget=forms.TextInput(
            attrs={"autocomplete": "one-time-code", "inputmode": "numeric", "class": "short"}
        ),
    )

    def clean_code(self) -> str:
        """Convert the full-width digits that an East Asian keyboard may type."""
        return normalize("NFKC", self.cleaned_data["code"])
