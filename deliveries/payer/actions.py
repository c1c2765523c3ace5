from typing import Any

from django import forms
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from deliveries.payer import queries, store
from deliveries.payer.codes import IDLE, CommandState, PendingClass, Stage
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Admission, PendingCommand
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm, FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.rules import grants_for
from workbench.authority.scope import Grant
from workbench.forms.fields import CountField, MoneyField, NoteField


class Claim(Action[None]):
    code = "command.claim"
    done = _("Transfers picked up for sending")
    open_to = (ActorKind.SYSTEM,)


class Finish(Action[None]):
    """The worker records how attempts ended. It may do so during a pause."""

    code = "command.finish"
    done = _("Attempts recorded")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True


class Advance(Action[None]):
    code = "command.advance"
    done = _("Transfers moved to their next step")
    open_to = (ActorKind.SYSTEM,)


class Recover(Action[None]):
    """During a pause, the worker claims and advances only what a release owner authorized."""

    code = store.RECOVER
    done = _("Authorized transfers continued")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True


class Resume(FormAction[None]):
    code = "command.resume"
    label = _("Try the payer again")
    done = _("Denied transfers sent again")
    explanation = _(
        "Do this once the payer has restored your agency's access. The transfers that it denied "
        "are sent again unchanged, and the rest follow."
    )
    open_to = (ActorKind.PERSON,)

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        if not grants_for(access, payment_hooks().release_action):
            raise NotPermitted(_("Only a finance officer who can release payments can do this."))
        if not queries.denials().exists():
            raise Conflict(_("The payer is not denying access."))

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        store.lift_denials(proof=proof)
        return Outcome(gettext("The denied transfers are being sent again."), reverse("commands"))


class AdmissionAction(FormAction[Admission]):
    subject = Admission
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    template = "payer/action.html"
    from_states: tuple[CommandState, ...] = IDLE

    def check(self, access: AccessContext, admission: Admission, grant: Grant | None) -> None:
        if admission.current_command is None:
            raise Conflict(_("This transfer has ended."))
        if admission.is_quarantined:
            raise Conflict(
                _("Release staff have held this transfer back. Ask them to let it continue.")
            )
        if admission.current_command.state not in self.from_states:
            raise Conflict(_("This transfer is moving by itself, and needs nothing from you."))


class Retry(AdmissionAction):
    code = "admission.retry"
    label = _("Send again now")
    done = _("Sent again")
    explanation = _(
        "The payer gets the very same request again, so the family cannot be paid twice."
    )
    success_message = _("The transfer %s is being sent again.")

    def change(self, proof: Proof, admission: Admission, answers: dict[str, Any]) -> None:
        store.send_now(admission, proof=proof)


class Settle(AdmissionAction):
    code = "admission.settle"
    label = _("Ask for a final answer")
    done = _("Final answer requested")
    explanation = _(
        "The payer says, once and for all, whether it made this payment. If it did, the payment "
        "shows as paid. If it did not, the payment is due again."
    )
    success_message = _("The payer is being asked for a final answer on %s.")

    def check(self, access: AccessContext, admission: Admission, grant: Grant | None) -> None:
        super().check(access, admission, grant)
        if admission.stage != Stage.BINDING:
            raise Conflict(
                _("You can ask only while the transfer is waiting for the payer to confirm it.")
            )

    def change(self, proof: Proof, admission: Admission, answers: dict[str, Any]) -> None:
        store.ask_to_settle(admission, proof=proof)


class CloseForm(ActionForm):
    finding = forms.ChoiceField(
        label=_("What the payer says"),
        widget=forms.RadioSelect,
        choices={
            "unpaid": _("It did not pay. The payment can be released again."),
            "paid": _("It paid this amount to this payee. The payment counts as paid."),
            "other": _("It paid this payee another amount. That amount counts as paid."),
        },
    )
    amount = MoneyField(label=_("The other amount, if there is one"), required=False)
    reason = NoteField(label=_("Who told you, and when"))

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if "finding" in answers and "amount" in answers:
            if answers["finding"] != "other" and answers["amount"] is not None:
                self.add_error(
                    "amount", _("Leave this blank, or choose that it paid another amount.")
                )
            elif answers["finding"] == "other" and not answers["amount"]:
                self.add_error("amount", _("Give the amount that the payer paid."))
        return answers


class Close(AdmissionAction):
    code = "admission.close"
    label = _("Record the payer's answer")
    done = _("Payer's answer recorded")
    explanation = _(
        "First ask the payer's staff whether this payment was made. The payer refuses a new "
        "release while it has the payment reserved or paid."
    )
    success_message = _("The payer's answer on %s is recorded.")
    form = CloseForm
    from_states = (CommandState.BLOCKED,)
    is_dangerous = True

    def check(self, access: AccessContext, admission: Admission, grant: Grant | None) -> None:
        if admission.is_fenced:
            raise Conflict(
                _("It may have been paid, so only the payer's own system can answer for it.")
            )
        super().check(access, admission, grant)

    def change(self, proof: Proof, admission: Admission, answers: dict[str, Any]) -> None:
        paid = answers["finding"] == "paid"
        store.close(admission, paid, answers["amount"], reason=answers["reason"], proof=proof)


PAYER_CHANGED = _(
    "The payer settings have changed since this transfer began. Ask IT staff to put them back."
)


class PendingAction(FormAction[PendingCommand]):
    subject = PendingCommand
    minimum_levels = {Role.RELEASE: Level.STATE}
    template = "payer/pending/action.html"
    allowed_during_pause = True

    def check(self, access: AccessContext, command: PendingCommand, grant: Grant | None) -> None:
        if command.current_command is None:
            raise Conflict(_("This transfer has ended."))
        if not (access.gate.paused or command.is_quarantined):
            raise Conflict(_("The workbench is not paused, so this transfer is moving by itself."))


class EvidenceForm(ActionForm):
    evidence = NoteField(
        label=_("Evidence"),
        help_text=_(
            "Say what you checked. Do not name a child or caregiver, because release staff read "
            "this."
        ),
        error_messages={"required": _("Say what you checked.")},
    )


class ClassifyForm(EvidenceForm):
    field_order: tuple[str, ...] = ("finding", "evidence")

    finding = forms.ChoiceField(
        label=_("Decision"),
        widget=forms.RadioSelect,
        choices={
            PendingClass.RECOVERY.value: _("Continue after the pause"),
            PendingClass.QUARANTINE.value: _("Hold it back until release staff decide again"),
        },
    )


class Classify(PendingAction):
    code = "pending.classify"
    label = _("Continue or hold back")
    done = _("Decision recorded for the transfer")
    explanation = _(
        "Either way, nothing else can be paid for this agreement's month until the transfer ends."
    )
    form = ClassifyForm

    def run(self, proof: Proof, command: PendingCommand, answers: dict[str, Any]) -> Outcome:
        finding = PendingClass(answers["finding"])
        if finding == PendingClass.RECOVERY and not queries.is_reconcilable(command):
            raise Invalid(PAYER_CHANGED, "finding")
        store.classify([command], finding, evidence=answers["evidence"], proof=proof)
        return Outcome(f"{command}: {finding.label}.", command.get_absolute_url())


class ClassifyManyForm(ClassifyForm):
    field_order = ("which", "finding", "evidence")

    which = forms.ChoiceField(
        label=_("Transfers"),
        widget=forms.RadioSelect,
        choices={
            "unclassified": _("All that need a decision"),
            "quarantined": _("All that are held back"),
        },
    )
    count = CountField(
        label=_("Number of transfers"),
        help_text=_("Type the number above, to confirm it."),
    )


class ClassifyMany(FormAction[None]):
    """Classify a whole group, since a pause can leave more commands than anyone could tick."""

    code = "pending.classify_many"
    label = _("Decide for many at once")
    done = _("Decision recorded for many transfers")
    explanation = _("Your decision and evidence go into each transfer's history.")
    minimum_levels = {Role.RELEASE: Level.STATE}
    form = ClassifyManyForm
    template = "payer/pending/many.html"
    allowed_during_pause = True

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        if not any(group.exists() for group in self._groups(access).values()):
            raise Conflict(_("No transfer needs a decision, and none is held back."))

    def context(self, access: AccessContext, subject: None) -> dict[str, Any]:
        return {name: group.count() for name, group in self._groups(access).items()}

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        group = self._groups(proof.access)[answers["which"]]
        finding = PendingClass(answers["finding"])
        PendingCommand.lock(ids := list(group.values_list("pk", flat=True)))
        group = group.filter(pk__in=ids).order_by("pk")
        if len(commands := list(group)) != answers["count"]:
            raise Invalid(gettext("The number of transfers is %d.") % len(commands), "count")
        if finding == PendingClass.RECOVERY:
            commands = list(group.filter(queries.reconcilable()))
        store.classify(commands, finding, evidence=answers["evidence"], proof=proof)
        count = len(commands)
        message = (
            ngettext(
                "Your decision is recorded for %d transfer.",
                "Your decision is recorded for %d transfers.",
                count,
            )
            % count
        )
        if left := answers["count"] - count:
            why = gettext("Left out, because the payer settings have changed: %d.")
            message = f"{message} {why % left}"
        return Outcome(message, reverse("pending_commands"))

    def _groups(self, access: AccessContext) -> dict[str, QuerySet[PendingCommand]]:
        return {
            "unclassified": queries.pending().filter(queries.unclassified(access.gate)),
            "quarantined": queries.pending().filter(queries.QUARANTINED),
        }
