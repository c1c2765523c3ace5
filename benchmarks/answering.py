"""Plausible answers to any action's form, from the types of its fields."""

from typing import Any
from uuid import uuid4

from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile

from deliveries.protocol import tokens
from workbench.authority.forms import ActionForm


def answers(form: ActionForm, attempt: int) -> dict[str, Any]:
    """Only what is required or filled in already. Each attempt makes other choices."""
    found = {}
    for bound in form:
        if (value := bound.value()) in (None, "", False, []) and bound.field.required:
            value = _answer(form, bound.name, attempt)
        if value not in (None, False):
            found[bound.name] = value
    return found | {name: make() for name, make in BY_NAME.items() if name in form.fields}


def _answer(form: ActionForm, name: str, attempt: int) -> object:
    match field := form.fields[name]:
        case forms.ChoiceField():
            choices = [str(value) for value, _label in field.choices if value != ""]
            return choices[attempt % len(choices)] if choices else ""
        case forms.BooleanField():
            return "on"
        case forms.DateField():
            return form.standing.today
        case forms.IntegerField():  # Decimals too.
            return 650
        case forms.EmailField():
            return f"{uuid4().hex[:8]}@example.org"
        case forms.FileField():
            return SimpleUploadedFile("offices.csv", b"code,name,level,parent\nZ,Z,county,NORTH\n")
    return f"b{uuid4().hex[:11]}"


BY_NAME = {
    "public_key": lambda: tokens.public_half(tokens.new_private_key()),
    "monthly_amount": lambda: 600 + uuid4().int % 100,
}
