from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.codes import RECIPIENT_CHANNELS, ChannelName
from deliveries.contacts.store import CONTACT_FIELDS
from deliveries.labels import language_name
from deliveries.recipients.addresses import check_address
from deliveries.recipients.models import Death
from deliveries.recipients.queries import REAL_ADDRESS, possible_owners, recipients_at
from workbench.authority.forms import ActionForm
from workbench.forms.fields import NoteField
from workbench.tables.identifiers import clean_email

SEEN_BY_ALL = _("Staff on any of this person's cases can read this, so do not name a case.")


class ReasonForm(ActionForm):
    reason = NoteField(label=_("Reason"), help_text=SEEN_BY_ALL)


class ReissueForm(ActionForm):
    reissue = forms.BooleanField(
        label=_("Send waiting notices to the new details"),
        help_text=_(
            "If you leave this unchecked, notices that have not gone out yet are canceled."
        ),
        required=False,
        initial=True,
    )

    def configure_fields(self) -> None:
        reissue = self.fields.pop("reissue")
        if not self.access.gate.paused:  # Nothing is prepared during a pause.
            self.fields["reissue"] = reissue


class ConsentForm(ReissueForm):
    reason = NoteField(
        label=_("How they told you (optional)"), help_text=SEEN_BY_ALL, required=False
    )


class MarkTestForm(ReissueForm):
    def configure_fields(self) -> None:
        super().configure_fields()
        if reissue := self.fields.get("reissue"):
            reissue.initial = False
            reissue.help_text = _("They were written for a real family, and would go at once.")


class ConfirmAddressForm(ReissueForm):
    confirmed = forms.MultipleChoiceField(
        label=_("Which address is right after all?"), widget=forms.CheckboxSelectMultiple
    )
    reason = NoteField(label=_("How you know"), help_text=SEEN_BY_ALL)

    def configure_fields(self) -> None:
        super().configure_fields()
        addresses = {"bounced": self.subject.address, "returned": self.subject.postal_address}
        self.failed = {flag: to for flag, to in addresses.items() if getattr(self.subject, flag)}
        self.choose("confirmed", self.failed)
        if len(self.failed) < len(addresses):
            del self.fields["confirmed"]

    def clean(self) -> dict[str, Any]:
        return {"confirmed": list(self.failed)} | self.cleaned_data


class DeathForm(ActionForm):
    death = forms.ChoiceField(
        label=_("Who should get their notices?"),
        choices={
            Death.ESTATE: _("Their estate, by letter"),
            Death.NOBODY: _("Nobody"),
        },
        widget=forms.RadioSelect,
    )
    reason = NoteField(label=_("How you know"), help_text=SEEN_BY_ALL)


class NameForm(ReissueForm):
    name = forms.CharField(label=_("Name"), max_length=200)
    reason = NoteField(label=_("Reason"), help_text=SEEN_BY_ALL)

    def configure_fields(self) -> None:
        super().configure_fields()
        self.initial = {"name": self.subject.name}


class ContactForm(ReissueForm):
    channel = forms.ChoiceField(label=_("Preferred channel"), choices=RECIPIENT_CHANNELS)
    address = forms.CharField(
        label=_("Email address or Telegram chat"),
        help_text=_("For a thread in a chat, write chat/thread."),
        max_length=254,
        required=False,
    )
    consent = forms.BooleanField(
        label=_("Consents to electronic notices"),
        help_text=_("Without consent, notices go by letter."),
        required=False,
    )
    postal_address = NoteField(label=_("Mailing address"), max_length=500, required=False)
    language = forms.ChoiceField(label=_("Language of notices"))

    def configure_fields(self) -> None:
        super().configure_fields()
        policy = self.access.policy
        self.choose("language", {c: language_name(c, policy) for c in policy.agency.languages})
        self.initial = {name: getattr(self.subject, name) for name in CONTACT_FIELDS}

    def clean_address(self) -> str:
        return clean_email(self.cleaned_data["address"])

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if "channel" in answers and "address" in answers:
            try:
                check_address(answers["channel"], answers["address"])
            except forms.ValidationError as error:
                self.add_error("address", error)
        if answers.get("channel") == ChannelName.LETTER and answers.get("postal_address") == "":
            self.add_error("postal_address", _("A letter needs a mailing address."))
        if self.subject.is_test:
            for name in ("address", "postal_address"):
                if recipients_at(**{name: answers.get(name, "")}).filter(is_test=False).exists():
                    self.add_error(name, REAL_ADDRESS)
        return answers


class OwnerForm(ReissueForm):
    owner = forms.TypedChoiceField(label=_("Staff contact"), coerce=int)

    def configure_fields(self) -> None:
        super().configure_fields()
        owners = possible_owners(self.access, self.subject)
        names = {pk: each["owner"].name for pk, each in owners.items()}
        self.choose("owner", {"": _("Choose someone"), **names})
        self.initial = {"owner": self.subject.owner_id}
