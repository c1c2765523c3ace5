"""Plausible answers to any action's form, from the types of its fields."""

from datetime import timedelta
from typing import Any
from uuid import uuid4

from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile

from deliveries.protocol import tokens
from reviews.payments.queries import next_batch, sum_of
from workbench.authority.forms import ActionForm


def answers(code: str, form: ActionForm, attempt: int) -> dict[str, Any]:
    """Answer the fields that are required or filled in already, differently for each attempt."""
    found = {}
    for bound in form:
        if (value := bound.value()) in (None, "", False, []) and bound.field.required:
            value = _answer(form, bound.name, attempt)
        if value not in (None, False):
            found[bound.name] = value
    return found | _particular(code, form)


def _answer(form: ActionForm, name: str, attempt: int) -> object:
    match field := form.fields[name]:
        case forms.ChoiceField():
            choices = [str(value) for value, _label in field.choices if value != ""]
            return choices[attempt % len(choices)] if choices else ""
        case forms.BooleanField():
            return "on"
        case forms.DateField():
            return form.access.today
        case forms.DateTimeField():  # Each later than the one before it.
            ahead = timedelta(hours=1, minutes=list(form.fields).index(name))
            return (form.access.now + ahead).isoformat(timespec="minutes")
        case forms.IntegerField():  # Decimals too.
            return 650
        case forms.EmailField():
            return f"{_word()}@example.org"
        case forms.FileField():
            return SimpleUploadedFile("offices.csv", b"code,name,level,parent\nZ,Z,county,NORTH\n")
    return _word()


def _particular(code: str, form: ActionForm) -> dict[str, Any]:
    """Return the answers that cannot be guessed from the types of the fields."""
    match code:
        case "agreement.amend" | "agreement.correct_terms":
            return {"monthly_amount": 600 + uuid4().int % 100}
        case "agreement.create" | "agreement.change_caregiver":
            month = f"{form.access.today:%Y-%m}"
            caregiver = {"name": "New Caregiver", "payee_id": _word(), "address": "new@example.org"}
            return caregiver | {"consent": "on", "first_month": month, "monthly_amount": 650}
        case "batch.release":
            count, total = sum_of(next_batch(form.access, form.subject.first_day))
            return {"count": count, "total": total}
        case "client.register" | "client.add_key":
            return {"public_key": tokens.public_half(tokens.new_private_key())}
        case "cutover.plan":
            return {"steps": "release: Check the backup"}
        case "office.rename" | "person.edit":
            return {"name": _word()}
        case "office.set_contact":
            return {"hours": _word()}
        case "message.edit":
            return {"body": _word()}
        case "policy.propose":
            return {"text": f"{form['text'].value()}\n# {_word()}\n"}
    return {}


def _word() -> str:
    return f"b{uuid4().hex[:11]}"
