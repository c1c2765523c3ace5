from collections.abc import Sequence
from typing import Any, ClassVar, cast

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.clients.models import Client
from deliveries.legacy_commands import forms, rules, store
from deliveries.legacy_commands.models import (
    AGREE,
    RECORDED_BY,
    Classification,
    LegacyClass,
    Meaning,
    OlderCommand,
)
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import BulkAction, FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant

# Release staff see no cases, so they can read a command only through another of their roles.
READERS = {Role.FINANCE: Level.STATE, Role.RELEASE: Level.STATE}
STORED_ANSWERS = ("evidence", "client", "receipt", "meaning", "amount", "payer", "payer_client")


class Import(Action[None]):
    """Import a file. It is exclusive, so that nothing is released while it blocks months."""

    code = "import.commands"
    done = _("Payments imported from the old system")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = True


class Apply(Action[None]):
    """Apply a class to a case that its author may not be able to see. No page offers it."""

    code = "older.apply"
    done = _("Check of an old system payment applied")
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True


class LegacyCommandAction(FormAction[OlderCommand]):
    subject = OlderCommand
    minimum_levels = {Role.RELEASE: Level.STATE}
    template = "legacy_commands/action.html"
    allowed_during_pause = True

    def context(self, access: AccessContext, command: OlderCommand) -> dict[str, Any]:
        return {
            "is_readable": command.is_readable_by(access),
            "paid_receipt": rules.proof_of_payment(command, access.policy),
        }


class Link(LegacyCommandAction):
    """Link a command to a case and month. It is exclusive for the same reason as `Import`."""

    code = "older.link"
    label = _("Link to an agreement")
    done = _("Linked to an agreement")
    explanation = _(
        "Nothing is then paid for that agreement's month until someone records whether the old "
        "system paid it."
    )
    minimum_levels = READERS
    form = forms.LinkForm
    exclusive = True

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        _require_reader(access, command)
        if command.is_counted:
            raise Conflict(_("Its payment is already counted for an agreement."))
        if command.case_id and not command.is_linked:
            raise Conflict(_("Its reference matches an agreement."))

    def run(self, proof: Proof, command: OlderCommand, answers: dict[str, Any]) -> Outcome:
        case = answers["agreement"]
        store.link(command, case, answers["month"], reason=answers["evidence"], proof=proof)
        names = {"command": command, "agreement": case}
        message = gettext("%(command)s is linked to %(agreement)s.") % names
        return Outcome(message, command.get_absolute_url())


class Classify(LegacyCommandAction):
    finding: ClassVar[LegacyClass]

    def run(self, proof: Proof, command: OlderCommand, answers: dict[str, Any]) -> Outcome:
        facts = {name: answers[name] for name in STORED_ANSWERS if name in answers}
        return _classify(Classification(command=command, finding=self.finding, **facts), proof)


class Success(Classify):
    finding = LegacyClass.SUCCESS
    code = RECORDED_BY[finding]
    label = _("Record as paid")
    done = _("Recorded as paid")
    explanation = _(
        "The amount on the receipt counts as paid, and any difference from what was due becomes an "
        "adjustment. This cannot be undone."
    )
    form = forms.SuccessForm

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        is_proven = command.success or rules.proof_of_payment(command, access.policy)
        if command.is_served and not is_proven:
            raise Conflict(_("No receipt that shows a payment was imported with it."))


class SuccessMany(BulkAction):
    """Classify the clear successes at once. Any other is left to be looked at alone."""

    code = "older.success_many"
    each = Success.code
    label = Success.label
    done = Success.done
    explanation = _(
        "Each one is recorded as paid only if its own receipt shows the payment. This cannot be "
        "undone."
    )
    form = forms.EvidenceForm
    allowed_during_pause = True

    def check_row(self, proof: Proof, answers: dict[str, Any]) -> None:
        rules.require_clear_success(cast(OlderCommand, proof.subject), proof.access)
        if errors := self._form(proof, answers).errors:
            field, messages = next(iter(errors.items()))
            unmapped = _(
                "First record one from the same sender by itself, to choose the sender's API "
                "client."
            )
            raise Conflict(unmapped if field == "client" else str(messages[0]))

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        for proof in proofs:
            form = self._form(proof, answers)
            if not form.is_valid():
                raise Conflict(_("A sender's API client has just changed. Try again."))
            self.single.run(proof, proof.subject, form.cleaned_data)

    def _form(self, proof: Proof, answers: dict[str, Any]) -> forms.SuccessForm:
        command = cast(OlderCommand, proof.subject)
        data = {**answers, "client": command.usual_client()}
        return forms.SuccessForm(data, access=proof.access, subject=command)


class ReadReceipt(Classify):
    finding = LegacyClass.READ
    code = RECORDED_BY[finding]
    label = _("Say what its receipt means")
    done = _("Receipt read")
    explanation = _(
        "If you are not sure what the receipt means, ask whoever issued it. "
        "Its month stays blocked until a second person agrees with you."
    )
    minimum_levels = READERS
    form = forms.ReadingForm

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        _require_reader(access, command)
        if command.success and command.success.amount:
            raise Conflict(_("It is already recorded as paid."))


class Agree(LegacyCommandAction):
    code = AGREE
    label = _("Agree on what its receipt means")
    done = _("Receipt's meaning agreed")
    explanation = _(
        "If the payment was made, it counts as paid, and that cannot be undone. If it was not, its "
        "month can be paid from the workbench."
    )
    minimum_levels = READERS
    form = forms.AgreeForm
    is_dangerous = True

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        if command.finding != LegacyClass.READ:
            raise Conflict(_("Someone has to say what its receipt means first."))
        reading = command.history[0]
        if reading.by == access.person:
            raise NotPermitted(_("You said what it means, so someone else has to agree."))
        if grant and grant.role != Role.RELEASE:
            _require_reader(access, command)
        if reading.meaning == Meaning.NOT_PAID:
            rules.require_not_paid(command, access.policy)

    def run(self, proof: Proof, command: OlderCommand, answers: dict[str, Any]) -> Outcome:
        reading = command.history[0]
        finding = LegacyClass.SUCCESS if reading.meaning == Meaning.PAID else LegacyClass.NOT_DONE
        read = {"receipt": reading.receipt, "meaning": reading.meaning, "amount": reading.amount}
        return _classify(Classification(command=command, finding=finding, **read, **answers), proof)


class Recovery(Classify):
    finding = LegacyClass.RECOVERY
    code = RECORDED_BY[finding]
    label = _("Mark as safe to send again")
    done = _("Marked as safe to send again")
    explanation = _(
        "Ask the payer's staff for these details, and enter what they tell you. Each must match "
        "the old system's record. Nothing is sent yet."
    )
    form = forms.RecoveryForm

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        rules.require_safe_to_send(command, access.policy)


class NotDone(Classify):
    finding = LegacyClass.PROPOSED
    code = RECORDED_BY[finding]
    label = _("Record as not paid")
    done = _("Proposed as not paid")
    explanation = _(
        "Do this only if the payer or partner says that it did not make this payment and never "
        "will. Its month stays blocked until a second person approves."
    )
    form = forms.ClientForm

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        rules.require_no_sign_of_payment(command, access.policy)
        if command.finding == LegacyClass.NOT_DONE:
            raise Conflict(_("It is already recorded as not paid."))


class Approve(Classify):
    finding = LegacyClass.NOT_DONE
    code = RECORDED_BY[finding]
    label = _("Approve as not paid")
    done = _("Approved as not paid")
    explanation = _(
        "Its month can then be paid from the workbench, and the old system's request can never be "
        "sent again."
    )
    form = forms.ApprovalForm
    is_dangerous = True

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        if command.finding != LegacyClass.PROPOSED:
            raise Conflict(_("It is not waiting for a second approver."))
        if command.history[0].by == access.person:
            raise NotPermitted(_("You gave the first approval. The second must be someone else's."))
        rules.require_no_sign_of_payment(command, access.policy)


class Quarantine(Classify):
    finding = LegacyClass.QUARANTINE
    code = RECORDED_BY[finding]
    label = _("Mark as needing a check")
    done = _("Marked as needing a check")
    explanation = _(
        "Nothing is paid for its agreement's month until someone records whether the old system "
        "paid it."
    )
    form = forms.EvidenceForm


def _classify(classification: Classification, proof: Proof) -> Outcome:
    command = classification.command
    if client := classification.client:
        Client.lock([client.pk])
        taken = OlderCommand.objects.filter(client=client, idempotency_key=command.idempotency_key)
        if other := taken.exclude(pk=command.pk).first():
            raise Invalid(
                gettext("This API client already has this request ID: %s.") % other, "client"
            )
    store.classify(classification, proof=proof)
    return Outcome(f"{command}: {command.get_finding_display()}.", command.get_absolute_url())


def _require_reader(access: AccessContext, command: OlderCommand) -> None:
    if not command.is_readable_by(access):
        raise NotPermitted(
            _("Only someone who can see its case, such as a finance officer, can do this.")
        )
