from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName
from deliveries.ledger.queries import RECEIPTED, still_with_sender
from workbench.authority.forms import ActionForm
from workbench.forms.fields import NoteField

BOUNCED = ("bounced", _("It bounced or came back"))
ARRIVED = ("yes", _("It arrived"))
LOST = ("no", _("It did not arrive"))
IF_BOUNCED = _(
    "If it bounced or came back, nothing more goes to this address until someone changes or "
    "confirms it."
)
EITHER_WAY = _(
    "Either way, nothing more goes to this address until someone changes or confirms it."
)


class EvidenceForm(ActionForm):
    arrived = forms.ChoiceField(
        label=_("What happened?"), choices=[ARRIVED, LOST], widget=forms.RadioSelect
    )
    evidence = NoteField(
        label=_("How you know"),
        help_text=_(
            "For example, a bounce, a returned letter, a call with the family or the mail server's "
            "log. Hearing nothing does not show that it did not arrive."
        ),
    )

    def clean_arrived(self) -> bool:
        return bool(self.cleaned_data["arrived"] == "yes")


class FindingForm(EvidenceForm):
    def configure_fields(self) -> None:
        row = self.subject
        was_taken = row.state in RECEIPTED
        # Offer only what differs from what is already known.
        choices = [] if row.never_went else [LOST]
        if row.never_went or (row.never_went is None and not was_taken):
            choices.insert(0, ARRIVED)
        self.can_bounce = bool(row.recipient and row.address and not row.never_went)
        # A provider that took a message can only have bounced it. A letter may just be lost.
        self.must_be_bounce = was_taken and row.channel != ChannelName.LETTER
        if self.can_bounce:
            choices.insert(0, BOUNCED)
            self.fields["arrived"].help_text = EITHER_WAY if self.must_be_bounce else IF_BOUNCED
        self.choose("arrived", choices)

    def clean(self) -> dict[str, Any]:
        is_bounce = self.must_be_bounce or self["arrived"].data == BOUNCED[0]
        return self.cleaned_data | {"bad_address": self.can_bounce and is_bounce}

    def clean_arrived(self) -> bool:
        arrived = super().clean_arrived()
        if not arrived and still_with_sender([self.subject]):
            raise forms.ValidationError(
                _(
                    "The workbench has not finished sending it, so it may still arrive. Try again "
                    "later. If this lasts, ask IT staff to stop the worker that is sending it."
                )
            )
        return arrived


class ReissueForm(ActionForm):
    reason = NoteField(label=_("Note (optional)"), required=False)
