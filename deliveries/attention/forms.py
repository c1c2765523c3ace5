from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName
from deliveries.ledger.queries import RECEIPTED, still_with_sender
from workbench.authority.forms import ActionForm
from workbench.forms.fields import NoteField

FINDINGS = {True: ("yes", _("It arrived")), False: ("no", _("It did not arrive"))}


class EvidenceForm(ActionForm):
    arrived = forms.ChoiceField(
        label=_("What did you find?"), choices=list(FINDINGS.values()), widget=forms.RadioSelect
    )
    evidence = NoteField(
        label=_("Evidence"),
        help_text=_(
            "From outside the workbench: the provider's log, a bounce, a returned letter or the "
            "recipient's word. Finding nothing is not evidence that it did not arrive."
        ),
    )

    def clean_arrived(self) -> bool:
        return bool(self.cleaned_data["arrived"] == "yes")


class FindingForm(EvidenceForm):
    bad_address = forms.BooleanField(
        label=_("It bounced or came back"),
        help_text=_("Nothing more goes to this address until someone changes or confirms it."),
        required=False,
    )

    field_order = ["arrived", "bad_address"]

    def fit(self) -> None:
        row = self.subject
        was_taken = row.state in RECEIPTED
        # A provider that took a message can only have bounced it. A letter may just be lost.
        self.is_bounce = was_taken and row.channel != ChannelName.LETTER
        self.initial = {"bad_address": was_taken}
        if self.is_bounce or row.never_went or not (row.recipient and row.address):
            del self.fields["bad_address"]
        # Offer only what differs from what is already known.
        is_open = row.never_went is None and not was_taken
        self.choose(
            "arrived", [*FINDINGS.values()] if is_open else [FINDINGS[bool(row.never_went)]]
        )

    def clean(self) -> dict[str, Any]:
        is_bounce = self.is_bounce and self.subject.recipient is not None
        return {"bad_address": is_bounce} | self.cleaned_data

    def clean_arrived(self) -> bool:
        arrived = super().clean_arrived()
        if not arrived and still_with_sender([self.subject]):
            raise forms.ValidationError(
                _(
                    "The worker that was sending it has not finished, so it may still arrive. "
                    "Wait for that worker, or stop it, and then look again."
                )
            )
        return arrived


class ReissueForm(ActionForm):
    reason = NoteField(label=_("Note (optional)"), required=False)
