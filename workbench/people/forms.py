from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.contact import Contact
from workbench.authority.forms import ActionForm
from workbench.authority.models import Office, Person
from workbench.authority.roles import Level, Role
from workbench.forms.fields import NoteField
from workbench.people import queries, rules
from workbench.tables.identifiers import clean_email, email_key

PARENT_LEVELS = (Level.STATE, Level.REGIONAL)


class ReasonForm(ActionForm):
    reason = NoteField(label=_("Reason"))


class NameField(forms.CharField):
    """A line of text whose runs of white space are collapsed."""

    def __init__(self, *, max_length: int = 200, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, **kwargs)

    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())


class EmailField(forms.EmailField):
    def to_python(self, value: Any) -> str:
        return clean_email(super().to_python(value) or "")


class OfficeField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, label: Any, **kwargs: Any) -> None:
        offices = Office.objects.filter(is_closed=False, **kwargs).order_by("-level", "name", "pk")
        super().__init__(offices, label=label, empty_label=_("Choose an office"))

    def label_from_instance(self, office: Office) -> str:
        return f"{office.name} ({office.code})"


class DetailsForm(ActionForm):
    name = NameField(label=_("Name"))
    email = EmailField(label=_("Email"), max_length=254)

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"]
        if email_key(email) != email_key(self.initial.get("email", "")):
            rules.check_new_email(email, queries.people_by_email())
        return email


class RoleForm(ActionForm):
    role = forms.TypedChoiceField(
        label=_("Role"), choices=Role.choices, coerce=Role, widget=forms.RadioSelect
    )
    office = OfficeField(_("Office"))

    def clean_office(self) -> Office:
        office: Office = self.cleaned_data["office"]
        role = self.cleaned_data.get("role", "")
        rules.check_role_at(role, office)
        same = {"permission__codename": role, "content_object": office}
        if self.subject and queries.grants_of(self.subject).filter(**same).exists():
            raise forms.ValidationError(_("They already hold that role at this office."))
        return office


class AddPersonForm(RoleForm, DetailsForm):
    username = NameField(
        label=_("Username"),
        max_length=rules.MAX_USERNAME_LENGTH,
        help_text=_("What they sign in with. It cannot be changed later."),
    )

    field_order = ["name", "username", "email", "role", "office"]

    def clean_username(self) -> str:
        username = rules.clean_username(self.cleaned_data["username"])
        if other := queries.people_by_username().get(username):
            raise forms.ValidationError(gettext("%s has this username.") % other)
        return username


class EditForm(ReasonForm, DetailsForm):
    def configure_fields(self) -> None:
        self.initial = {"name": self.subject.name, "email": self.subject.email}

    def clean(self) -> None:
        if self.initial.items() <= self.cleaned_data.items():
            raise forms.ValidationError(_("You have not changed the name or the email."))


class GrantForm(ReasonForm, RoleForm):
    pass


class InviteForm(ReasonForm):
    def configure_fields(self) -> None:
        reason = self.fields["reason"]
        if Person.objects.filter(queries.never_used(), pk=self.subject.pk).exists():
            reason.required, reason.label = False, _("Note (optional)")
        else:
            reason.help_text = _(
                "I understand that this account is in use, and that the link replaces its password."
            )


class RevokeForm(ReasonForm):
    grant = forms.TypedChoiceField(
        label=_("Role to take away"), coerce=int, widget=forms.RadioSelect
    )

    field_order = ["grant", "reason"]

    def configure_fields(self) -> None:
        grants = {held.pk: queries.describe_grant(held) for held in queries.grants_of(self.subject)}
        self.choose("grant", grants)
        if len(grants) == 1:
            self.initial = {"grant": next(iter(grants))}


def _password(label: Any, purpose: str, **kwargs: Any) -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": purpose})
    return forms.CharField(label=label, strip=False, max_length=500, widget=widget, **kwargs)


class NewPasswordForm(forms.Form):
    use_required_attribute = False
    subject: Person

    password = _password(_("New password"), "new-password", help_text=_("At least 12 characters."))
    again = _password(_("New password again"), "new-password")

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, self.subject)
        return password

    def clean_again(self) -> str:
        again: str = self.cleaned_data["again"]
        if again != self.cleaned_data.get("password", again):
            raise forms.ValidationError(_("The two passwords do not match."))
        return again


class ChangePasswordForm(NewPasswordForm, ActionForm):
    current = _password(_("Current password"), "current-password")

    field_order = ["current", "password", "again"]


class ContactFields(ActionForm):
    phone = NameField(
        label=_("Phone (optional)"),
        help_text=_("Families call this number. If it is blank, they call the office above."),
        max_length=40,
        required=False,
        validators=[rules.check_phone],
    )
    hours = NameField(
        label=_("Hours (optional)"),
        help_text=_("Notices in every language show them as typed, such as Mon-Fri 8:00-4:30."),
        max_length=120,
        required=False,
    )
    mailing_address = NoteField(
        label=_("Mailing address (optional)"), max_length=200, required=False
    )


class ContactForm(ContactFields):
    def configure_fields(self) -> None:
        self.initial = {name: getattr(self.subject, name) for name in Contact._fields}

    def clean(self) -> None:
        if self.initial.items() <= self.cleaned_data.items():
            raise forms.ValidationError(_("You have not changed anything."))


class AddOfficeForm(ContactFields):
    name = NameField(label=_("Name"))
    code = NameField(
        label=_("Code"),
        max_length=30,
        help_text=_("A short name for imported files, such as ALDER. It cannot be changed later."),
        widget=forms.TextInput(attrs={"class": "short"}),
    )
    level = forms.ChoiceField(
        label=_("Level"),
        choices=[(level.value, level.label) for level in (Level.COUNTY, Level.REGIONAL)],
        widget=forms.RadioSelect,
    )
    parent = OfficeField(_("Under"), level__in=PARENT_LEVELS)

    field_order = ["name", "code", "level", "parent"]

    def clean_code(self) -> str:
        code = rules.clean_office_code(self.cleaned_data["code"])
        if other := queries.offices_by_code().get(code):
            raise forms.ValidationError(gettext("%s has this code.") % other)
        return code

    def clean_parent(self) -> Office:
        parent: Office = self.cleaned_data["parent"]
        rules.check_parent(self.cleaned_data.get("level", Level.COUNTY), parent)
        return parent


class RenameForm(ReasonForm):
    name = NameField(label=_("Name"))

    field_order = ["name"]

    def configure_fields(self) -> None:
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
