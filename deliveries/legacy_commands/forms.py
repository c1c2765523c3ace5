from decimal import Decimal
from typing import Any, cast

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.clients.models import Client
from deliveries.legacy_commands import credentials, rules
from deliveries.legacy_commands.models import LegacyClass, Meaning, OlderCommand
from deliveries.legacy_commands.queries import case_ids_by_reference
from deliveries.legacy_commands.receipts import LegacyReceipt, are_equal
from deliveries.payer.config import configured_payer
from deliveries.protocol.schemas import MAX_BODY_BYTES
from deliveries.protocol.wire import VERSION_HEADER
from workbench.authority.forms import ActionForm
from workbench.authority.models import Case
from workbench.forms.fields import MoneyField, MonthField, NoteField
from workbench.tables.identifiers import clean_identifier


class EvidenceField(NoteField):
    """Text that may be pasted from a log, and so may hold a credential."""

    def validate(self, text: str) -> None:
        super().validate(text)
        if credentials.in_text(text):
            raise forms.ValidationError(
                _("One line looked like a password or secret key, so it was taken out.")
            )

    def without_secrets(self, typed: str) -> str:
        lines = typed.splitlines(keepends=True)
        rest = "".join(line for line in lines if not credentials.in_text(line))
        return "" if credentials.in_text(rest) else rest


class EvidenceForm(ActionForm):
    subject: OlderCommand

    evidence = EvidenceField(
        label=_("Evidence"),
        help_text=_(
            "Say who told you what and when, and where it is filed. Do not name a child or "
            "caregiver, because release staff read this."
        ),
        error_messages={"required": _("Say what you checked.")},
    )


class ClientForm(EvidenceForm):
    """The evidence and, for a served command, which registered client its caller is."""

    needs_client = False

    client = forms.ModelChoiceField(
        Client.objects.none(),
        label=_("The sender's API client in the workbench"),
        help_text=_("Only this client is ever given the imported receipt."),
    )

    def configure_fields(self) -> None:
        if not self.subject.is_served:
            del self.fields["client"]
            return
        field = cast("forms.ModelChoiceField[Client]", self.fields["client"])
        field.queryset = Client.visible_to(self.access).order_by("name")
        field.initial, field.required = self.subject.usual_client(), self.needs_client


class SuccessForm(ClientForm):
    needs_client = True
    field_order = ("receipt", "amount", "client", "evidence")

    receipt = EvidenceField(
        label=_("The receipt from the payer or partner"),
        help_text=_("Paste it as they gave it. Only people who may see the case can read it."),
        max_length=MAX_BODY_BYTES,
    )
    amount = MoneyField(
        label=_("Amount on the receipt"),
        help_text=_("Needed unless the receipt is JSON with an amount."),
        required=False,
    )

    def configure_fields(self) -> None:
        super().configure_fields()
        command, success = self.subject, self.subject.success
        proof = rules.proof_of_payment(command, self.access.policy)
        self.known_receipt = LegacyReceipt(success.receipt) if success else proof
        if self.known_receipt:
            del self.fields["receipt"]
            if self.known_receipt.amount is not None or (success and success.amount):
                del self.fields["amount"]

    def clean(self) -> dict[str, Any]:
        answers, success = self.cleaned_data, self.subject.success
        if success and success.amount:
            answers.update(receipt=success.receipt, amount=success.amount)
        elif not self.errors:
            receipt = self.known_receipt or self._checked_receipt(LegacyReceipt(answers["receipt"]))
            answers.update(receipt=receipt.text, amount=self._amount(receipt))
        return answers

    def _checked_receipt(self, receipt: LegacyReceipt) -> LegacyReceipt:
        if not rules.is_receipt_for(self.subject, receipt):
            raise forms.ValidationError(gettext("This receipt is for another reference."))
        if not rules.proof_of_payment(self.subject, self.access.policy, receipt):
            raise forms.ValidationError(
                gettext(
                    "This receipt does not prove a payment by itself. It has to say plainly that "
                    "the payment was made, with nothing to the contrary in it or in an earlier "
                    "receipt. Give it to a finance officer, who can say what it means."
                )
            )
        return receipt

    def _amount(self, receipt: LegacyReceipt) -> Decimal | None:
        currency, typed = self.access.policy.agency.currency, self.cleaned_data.get("amount")
        command = self.subject
        if not receipt.is_in(currency):
            if command.case_id is None:
                return None
            raise forms.ValidationError(gettext("This receipt is not in %s.") % currency)
        success = command.last(LegacyClass.SUCCESS) if command.is_counted else command.success
        earlier = success.amount if success else None
        amounts = {each for each in (receipt.amount, earlier, typed) if each is not None}
        if typed == 0:
            self.add_error("amount", gettext("Give an amount above zero."))
        elif len(amounts) > 1:
            raise forms.ValidationError(gettext("The receipt is on record with another amount."))
        elif not amounts and command.case_id:
            self.add_error("amount", gettext("Give the amount that the receipt shows."))
        return min(amounts, default=None)


class ReadingForm(EvidenceForm):
    field_order = ("receipt", "meaning", "amount", "evidence")

    receipt = EvidenceField(
        label=_("A receipt that is not shown above (optional)"),
        help_text=_("Paste it as they gave it. Only people who may see the case can read it."),
        max_length=MAX_BODY_BYTES,
        required=False,
    )
    meaning = forms.ChoiceField(
        label=_("What it means"),
        choices=Meaning.choices,
        widget=forms.RadioSelect,
        error_messages={"required": _("Say whether the payment was made.")},
    )
    amount = MoneyField(label=_("Amount paid, if the payment was made"), required=False)

    def configure_fields(self) -> None:
        if receipts := self.subject.receipts:
            if receipts[-1].is_in(self.access.policy.agency.currency):
                self.initial = {"amount": receipts[-1].amount}
        else:
            self.fields["receipt"].label = _("The receipt from the payer or partner")
            self.fields["receipt"].required = True

    def clean(self) -> dict[str, Any]:
        answers, command = self.cleaned_data, self.subject
        if self.errors:
            return answers
        pasted = LegacyReceipt(answers["receipt"]) if answers["receipt"] else None
        answers["receipt"] = (pasted or command.receipts[-1]).text
        if answers["meaning"] == Meaning.PAID:
            self._check_amount(answers["amount"])
        elif rules.proof_of_payment(command, self.access.policy, pasted):
            self.add_error("meaning", gettext("The receipt shows that the payment was made."))
        else:
            answers["amount"] = None
        return answers

    def _check_amount(self, amount: Decimal | None) -> None:
        counted = self.subject.last(LegacyClass.SUCCESS) if self.subject.is_counted else None
        if not amount:
            self.add_error("amount", gettext("Give the amount that was paid."))
        elif counted and amount != counted.amount:
            self.add_error("amount", gettext("The receipt is on record with another amount."))


class AgreeForm(ClientForm):
    evidence = EvidenceField(label=_("Note (optional)"), required=False)


class LinkForm(EvidenceForm):
    field_order = ("agreement", "month", "evidence")

    agreement = forms.CharField(label=_("The agreement's reference"), max_length=200)
    month = MonthField(label=_("The month that it was for"))

    def configure_fields(self) -> None:
        self.initial = {"month": self.subject.month}

    def clean_agreement(self) -> Case:
        typed = self.cleaned_data["agreement"]
        found = Case.visible_to(self.access).filter(pk=case_ids_by_reference([typed]).get(typed, 0))
        if case := found.first():
            return case
        raise forms.ValidationError(gettext("No agreement that you can see has this reference."))


class RecoveryForm(EvidenceForm):
    field_order = ("key", "body", "actor", "payer", "payer_client", "evidence")

    key = forms.CharField(label=_("Request ID"))
    body = NoteField(label=_("Text of the request"), max_length=MAX_BODY_BYTES)
    actor = forms.CharField(label=_("Started by"))
    payer = forms.CharField(
        label=_("The payer's installation id"), help_text=_("It begins with urn:workbench:.")
    )
    payer_client = forms.ChoiceField(label=_("The sender's client name at the payer"))

    def configure_fields(self) -> None:
        self.host_payer = configured_payer()
        names = list(self.host_payer.private_keys) if self.host_payer else []
        # A command with a protocol header executes, and its key is only known under its own caller.
        executes = VERSION_HEADER.lower() in (name.lower() for name, _text in self.subject.headers)
        if executes or self.subject.caller in names:
            names = [name for name in names if name == self.subject.caller]
        self.choose("payer_client", [(name, name) for name in names])

    def clean(self) -> dict[str, Any]:
        answers, command = self.cleaned_data, self.subject
        differs = gettext(
            "This does not match the old system's record, so the request cannot be sent again."
        )
        for name, recorded in (("key", command.idempotency_key), ("actor", command.actor)):
            if name in answers and clean_identifier(answers[name]) != clean_identifier(recorded):
                self.add_error(name, differs)
        if "body" in answers and not are_equal(answers["body"], command.body.strip()):
            self.add_error("body", differs)
        if "payer" in answers and self.host_payer and answers["payer"] != self.host_payer.audience:
            self.add_error("payer", gettext("The workbench is set up for another payer."))
        return answers


class ApprovalForm(ActionForm):
    evidence = EvidenceField(label=_("Note (optional)"), required=False)


class SendAgainForm(ActionForm):
    key = forms.CharField(
        label=_("Request ID"), help_text=_("Type the request ID above, to confirm it.")
    )

    def clean_key(self) -> str:
        if self.cleaned_data["key"] != self.subject.idempotency_key:
            raise forms.ValidationError(gettext("This is not its request ID."))
        return str(self.subject.idempotency_key)
