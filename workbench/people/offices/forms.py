from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.forms import ActionForm
from workbench.authority.models import Office
from workbench.authority.roles import Level
from workbench.people import rules
from workbench.people.forms import NameField, OfficeField, ReasonForm
from workbench.people.offices.queries import offices_by_code

PARENT_LEVELS = (Level.STATE, Level.REGIONAL)


class AddForm(ActionForm):
    name = NameField(label=_("Name"))
    code = NameField(
        label=_("Code"),
        max_length=30,
        help_text=_("How files name it. It cannot be changed later."),
        widget=forms.TextInput(attrs={"class": "short"}),
    )
    level = forms.ChoiceField(
        label=_("Level"),
        choices=[(level.value, level.label) for level in (Level.COUNTY, Level.REGIONAL)],
        widget=forms.RadioSelect,
    )
    parent = OfficeField(_("Under"), level__in=PARENT_LEVELS)

    def clean_code(self) -> str:
        code = rules.clean_office_code(self.cleaned_data["code"])
        if other := offices_by_code().get(code):
            raise forms.ValidationError(gettext("%s has this code.") % other)
        return code

    def clean_parent(self) -> Office:
        parent: Office = self.cleaned_data["parent"]
        rules.check_parent(self.cleaned_data.get("level", Level.COUNTY), parent)
        return parent


class RenameForm(ReasonForm):
    name = NameField(label=_("Name"))

    field_order = ["name"]

    def fit(self) -> None:
        self.initial = {"name": self.subject.name}

    def clean_name(self) -> Any:
        if self.cleaned_data["name"] == self.subject.name:
            raise forms.ValidationError(_("That is its name now."))
        return self.cleaned_data["name"]


class MoveForm(ReasonForm):
    parent = OfficeField(_("Move it under"), level__in=PARENT_LEVELS)

    field_order = ["parent"]

    def clean_parent(self) -> Any:
        if self.cleaned_data["parent"] == self.subject.parent:
            raise forms.ValidationError(_("It is under that office now."))
        return self.cleaned_data["parent"]
