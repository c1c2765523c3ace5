import re
from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.clients.models import (
    DEFAULT_CALLS_A_MINUTE,
    NAME_PATTERN,
    Client,
    Organization,
    PublicKey,
)
from deliveries.protocol import tokens
from deliveries.protocol.wire import Scope
from workbench.authority.forms import ActionForm
from workbench.forms.fields import CountField, NoteField
from workbench.people.forms import ReasonForm

SCOPES = {
    Scope.CREATE.value: _("Reserve payments, and cancel its own reservations"),
    Scope.BIND.value: _("Confirm the payment"),
    Scope.EVIDENCE.value: _("Look up reservations"),
    Scope.SETTLE.value: _("Ask for a final answer"),
}
NAME_RULE = _("Use up to 60 lowercase letters, digits, dots, hyphens and underscores.")
MAX_KEYS = 5
PUBLIC_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]*PUBLIC KEY-----[^-]*-----END [A-Z ]*PUBLIC KEY-----"
)


def name_field(label: Any, help_text: Any) -> forms.RegexField:
    return forms.RegexField(
        rf"\A{NAME_PATTERN}\Z",
        label=label,
        help_text=help_text,
        strip=True,
        error_messages={"invalid": NAME_RULE},
    )


class OrganizationForm(ActionForm):
    name = forms.CharField(label=_("Name"), max_length=200)
    code = name_field(
        _("Code"), _("The partner enters this code in its own settings. It can never be changed.")
    )

    def clean_code(self) -> str:
        code: str = self.cleaned_data["code"]
        if Organization.objects.filter(code=code).exists():
            raise forms.ValidationError(_("Another organization has this code."))
        return code


class PublicKeyField(NoteField):
    def without_secrets(self, typed: str) -> str:
        """Return only what is marked as public, since anything else may be a private key."""
        return "\n".join(PUBLIC_KEY_BLOCK.findall(typed))


class KeyForm(ActionForm):
    public_key = PublicKeyField(
        label=_("Public key"),
        help_text=_(
            "Paste the public key that the partner gave you: Ed25519, P-256 or RSA, in PEM form. "
            "The partner keeps the private key."
        ),
        error_messages={
            "private_key": _(
                "That is a private key. It was not kept. Make a new pair; give the public half."
            )
        },
        widget=forms.Textarea(attrs={"rows": 4, "class": "source", "spellcheck": "false"}),
    )

    def clean_public_key(self) -> tokens.PublicKey:
        typed = self.cleaned_data["public_key"]
        if typed.count("-----BEGIN") > 1:
            raise forms.ValidationError(_("Give one key at a time."))
        try:
            key = tokens.load_public(typed)
        except tokens.BadKey as error:
            raise forms.ValidationError(
                _("Give an Ed25519, P-256 or RSA (2048 to 8192 bits) public key in PEM form.")
            ) from error
        if PublicKey.objects.filter(thumbprint=tokens.thumbprint(key)).exists():
            raise forms.ValidationError(
                _("This key was registered before. Each client needs a new key of its own.")
            )
        return key


class AccessForm(ActionForm):
    scopes = forms.MultipleChoiceField(
        label=_("Permissions"), choices=list(SCOPES.items()), widget=forms.CheckboxSelectMultiple
    )
    calls_a_minute = CountField(
        label=_("Most calls a minute"), min_value=1, max_value=10**6, initial=DEFAULT_CALLS_A_MINUTE
    )

    def clean_scopes(self) -> list[str]:
        scopes = [scope for scope in SCOPES if scope in self.cleaned_data["scopes"]]
        if Scope.CREATE in scopes and len(scopes) > 1:
            raise forms.ValidationError(
                _("A client that can reserve payments cannot have any other permission.")
            )
        return scopes


class RegisterForm(AccessForm, KeyForm):
    name = name_field(
        _("Name"), _("The partner's system signs in with this name. It can never be changed.")
    )

    field_order = ["name", "scopes", "public_key", "calls_a_minute"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Client.objects.filter(name=name).exists():
            raise forms.ValidationError(_("Another client has this name."))
        return name


class ChangeForm(AccessForm):
    def configure_fields(self) -> None:
        client = cast(Client, self.subject)
        # Changing between the two kinds of scope would let one client bind the holds that it made.
        creates = Scope.CREATE in client.scopes
        self.choose("scopes", {k: v for k, v in SCOPES.items() if (k == Scope.CREATE) == creates})
        self.initial = {"scopes": client.scopes, "calls_a_minute": client.calls_a_minute}


class RevokeKeyForm(ReasonForm):
    key = forms.TypedChoiceField(label=_("Key to revoke"), coerce=int, widget=forms.RadioSelect)

    field_order = ["key", "reason"]

    def configure_fields(self) -> None:
        in_use = self.subject.keys.filter(revoked_at=None).order_by("pk")
        self.choose("key", {key.pk: str(key) for key in in_use})
