"""The forms that choose, correct or merge a caregiver."""

from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName
from deliveries.contacts.forms import SEEN_BY_ALL
from deliveries.labels import language_name
from deliveries.recipients.addresses import check_address
from deliveries.recipients.models import BlockCause, Recipient
from deliveries.recipients.queries import blocks_on, visible_sharing_with
from reviews.agreements.forms import NoteForm
from reviews.agreements.models import Agreement
from reviews.codes import DEATH, WhoseDeath
from reviews.lifecycle import queries
from workbench.authority.forms import ActionForm
from workbench.database.search import matching
from workbench.forms.fields import MonthField, NoteField
from workbench.tables.identifiers import check_identifier, clean_email, clean_identifier
from workbench.ui import formats

MAX_SUGGESTED = 5
NEW_CAREGIVER_FIELDS = ("name", "payee_id", "address", "postal_address")
# A merge must not silently clear any of these, so the two records have to agree first.
MUST_AGREE = {
    "safety_hold": _("Only one of the two is on a safety hold."),
    "enabled": _("Only one of the two is disabled."),
    "death": _("The two records do not say the same about a death."),
    "is_test": _("Only one of the two is a test recipient."),
}
RECORD_CHANGED = _("That record has changed since you opened this page. Check it and choose again.")


class CaregiverForm(NoteForm):
    """A form that names a caregiver on record, or describes a new one."""

    known = forms.CharField(
        label=_("Existing caregiver"),
        help_text=_(
            "Enter their payee ID or full name. For a new caregiver, leave this blank and fill in "
            "the details below."
        ),
        max_length=200,
        required=False,
    )
    name = forms.CharField(label=_("New caregiver's name"), max_length=200, required=False)
    payee_id = forms.CharField(
        label=_("Payee ID"),
        help_text=_("This is the caregiver's ID in the payment system."),
        max_length=60,
        required=False,
    )
    postal_address = NoteField(label=_("Mailing address"), max_length=500, required=False)
    address = forms.CharField(label=_("Email address"), max_length=254, required=False)
    consent = forms.BooleanField(
        label=_("Consents to notices by email"),
        help_text=_("Without consent, notices go by letter."),
        required=False,
    )
    language = forms.ChoiceField(label=_("Language of notices"), required=False)

    def configure_fields(self) -> None:
        policy = self.access.policy
        self.choose("language", {c: language_name(c, policy) for c in policy.agency.languages})

    def clean_payee_id(self) -> str:
        if payee_id := clean_identifier(self.cleaned_data["payee_id"]):
            check_identifier(payee_id)
        return payee_id

    def clean_address(self) -> str:
        return clean_email(self.cleaned_data["address"])

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if any(name not in answers for name in ("known", "language", *NEW_CAREGIVER_FIELDS)):
            return answers
        is_new = any(answers[name] for name in NEW_CAREGIVER_FIELDS)
        known = answers["known"]
        if bool(known) == is_new:
            self.add_error(
                "known",
                _("Enter an existing caregiver or a new one, not both.")
                if is_new
                else _("Enter an existing caregiver, or add a new one below."),
            )
            return answers
        caregiver = self._build_caregiver(answers) if is_new else self._find_caregiver(known)
        if caregiver and caregiver.has_died:
            self.add_error("known", _("%s is on record as having died.") % caregiver)
        elif caregiver:
            answers["caregiver"] = caregiver
        return answers

    def _find_caregiver(self, typed: str) -> Recipient | None:
        """Return the caregiver with exactly this payee id or name, since it decides who is paid."""
        visible = Recipient.visible_to(self.access).select_related("owner").order_by("name", "pk")
        visible = visible.filter(merged_into=None)
        similar = visible.filter(matching(Recipient, typed, ["search"]))
        by_id = visible.filter(Recipient.has_payee_id(typed)).exclude(payee_id="")
        for matches in (by_id.filter(payee_id=typed), similar.filter(name__iexact=typed), by_id):
            if len(found := matches[:2]) == 1:
                return found[0]
        if some := [f"{each} ({each.payee_id})" for each in similar[:MAX_SUGGESTED]]:
            self.add_error(
                "known", _("Enter the payee ID of the one you mean: %s.") % "; ".join(some)
            )
        else:
            self.add_error("known", _("No caregiver that you can see has that payee ID or name."))
        return None

    def _build_caregiver(self, answers: dict[str, Any]) -> Recipient | None:
        """Return an unsaved caregiver from the answers, or add errors and return None."""
        details = {name: answers[name] for name in (*NEW_CAREGIVER_FIELDS, "consent")}
        caregiver = Recipient(
            channel=ChannelName.EMAIL if details["address"] else ChannelName.LETTER,
            language=answers["language"] or self.access.policy.agency.languages[0],
            **details,
        )
        faults: dict[str, Any] = {}
        if not caregiver.name:
            faults["name"] = _("Enter the caregiver's name.")
        if not caregiver.payee_id:
            faults["payee_id"] = _("Enter the payee ID. Nobody can be paid without one.")
        elif Recipient.objects.filter(Recipient.has_payee_id(caregiver.payee_id)).exists():
            faults["payee_id"] = _(
                "A caregiver already has that payee ID. Enter it under “Existing caregiver”. If "
                "they are not found, ask a supervisor who also covers their office."
            )
        if caregiver.route.obstacle:
            faults["postal_address"] = _(
                "Enter a mailing address, or an email address and their consent to use it."
            )
        try:
            check_address(caregiver.channel, caregiver.address)
        except forms.ValidationError as error:
            faults["address"] = error
        for name, fault in faults.items():
            self.add_error(name, fault)
        return None if faults else caregiver


class ChangeCaregiverForm(CaregiverForm):
    subject: Agreement

    first_month = MonthField(
        label=_("First month to pay the new caregiver"),
        help_text=_(
            "Each month is paid to one caregiver. Earlier months still go to the current one."
        ),
    )

    field_order = ["first_month"]

    def configure_fields(self) -> None:
        super().configure_fields()
        self.initial = {"first_month": self.access.today.replace(day=1)}

    def clean_first_month(self) -> date:
        month: date = self.cleaned_data["first_month"]
        agreement, today = self.subject, self.access.today
        earliest = queries.earliest_handover_month(agreement, today)
        if not earliest <= month <= today:
            first = formats.month(earliest, self.access.policy)
            raise forms.ValidationError(_("Enter a month from %s through this month.") % first)
        if released := queries.released_months(agreement, since=month):
            sentence = _("A payment for %s has gone to the bank, so enter a later month.")
            raise forms.ValidationError(sentence % formats.month(released[-1], self.access.policy))
        return month

    def clean(self) -> dict[str, Any]:
        answers = super().clean()
        if answers.get("caregiver") == self.subject.caregiver:
            self.add_error("known", _("That is the current caregiver."))
            del answers["caregiver"]
        return answers


class PayeeIdForm(ActionForm):
    subject: Recipient

    payee_id = forms.CharField(
        label=_("Payee ID"),
        help_text=_("This is the caregiver's ID in the payment system."),
        max_length=60,
    )
    reason = NoteField(label=_("How you know"), help_text=SEEN_BY_ALL)

    def clean_payee_id(self) -> str:
        payee_id = clean_identifier(self.cleaned_data["payee_id"])
        check_identifier(payee_id)
        if payee_id == self.subject.payee_id:
            raise forms.ValidationError(gettext("That is already their payee ID."))
        others = Recipient.objects.exclude(pk=self.subject.pk)
        if others.filter(Recipient.has_payee_id(payee_id)).exists():
            raise forms.ValidationError(
                gettext(
                    "Another record has that payee ID. If it is the same person, merge the two "
                    "records, or change the agreement's caregiver to that one."
                )
            )
        return payee_id


class MergeForm(ActionForm):
    subject: Recipient

    duplicate = forms.ChoiceField(
        label=_("Which record is the same person?"),
        widget=forms.RadioSelect,
        error_messages={"invalid_choice": RECORD_CHANGED},
    )
    reason = NoteField(label=_("How you know"), help_text=SEEN_BY_ALL)

    def configure_fields(self) -> None:
        visible = visible_sharing_with(self.subject, self.access)
        # A value includes the epoch, so that a record that has changed is not merged.
        self.duplicates = {f"{each.pk}:{each.epoch}": each for each in visible}
        self.choose("duplicate", {key: self._describe(d) for key, d in self.duplicates.items()})

    def _describe(self, duplicate: Recipient) -> str:
        cases = ", ".join(case.reference for case in duplicate.cases_for(self.access))
        payee = (
            gettext("payee %s") % duplicate.payee_id
            if duplicate.payee_id
            else gettext("no payee ID")
        )
        return f"{duplicate} ({payee}): {cases}"

    def clean_duplicate(self) -> Recipient:
        kept, duplicate = self.subject, self.duplicates[self.cleaned_data["duplicate"]]
        if duplicate.payee_id and not kept.payee_id:
            raise forms.ValidationError(
                _("Only that record has a payee ID. Open it, and merge this one into it instead.")
            )
        for name, fault in MUST_AGREE.items():
            if getattr(kept, name) != getattr(duplicate, name):
                raise forms.ValidationError(gettext("%s Make them agree first.") % fault)
        if kept.consent and blocks_on(duplicate, BlockCause.WITHDRAWAL).exists():
            raise forms.ValidationError(
                _("Consent was withdrawn on that record. Withdraw it on this one first.")
            )
        return duplicate


class WhoseDeathField(forms.ChoiceField):
    def __init__(self) -> None:
        super().__init__(
            label=_("Who died?"),
            help_text=_(
                "No more notices are addressed to a caregiver who died, for any agreement."
            ),
            choices=WhoseDeath,
            widget=forms.RadioSelect,
            required=False,
        )


def clean_whose_death(form: forms.Form, answers: dict[str, Any]) -> None:
    """Require the answer when the reason is a death, and drop it for any other reason."""
    if answers.get("reason") != DEATH:
        answers["whose_death"] = ""
    elif answers.get("whose_death") == "":
        form.add_error("whose_death", _("Choose who died."))
