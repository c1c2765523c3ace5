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
    done = _("Commands claimed")
    open_to = (ActorKind.SYSTEM,)


class Finish(Action[None]):
    """The worker records how attempts ended. It may do so during a pause."""

    code = "command.finish"
    done = _("Attempts recorded")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True


class Advance(Action[None]):
    code = "command.advance"
    done = _("Admissions advanced")
    open_to = (ActorKind.SYSTEM,)


class Recover(Action[None]):
    """During a pause, the worker claims and advances only what a release owner authorized."""

    code = store.RECOVER
    done = _("Named commands carried on")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True


class Resume(FormAction[None]):
    code = "command.resume"
    label = _("Try the payer again")
    done = _("Denied commands sent again")
    explanation = _(
        "Do this once the payer accepts this workbench's clients again. The denied commands are "
        "sent exactly as they were saved, and then the rest go on."
    )
    open_to = (ActorKind.PERSON,)

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        if not grants_for(access, payment_hooks().release_action):
            raise NotPermitted(_("This needs the authority to release payments."))
        if not queries.denials().exists():
            raise Conflict(_("The payer is not turning this workbench away."))

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        store.lift_denials(proof=proof)
        return Outcome(gettext("The denied commands are being sent again."), reverse("commands"))


class AdmissionAction(FormAction[Admission]):
    subject = Admission
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    template = "payer/action.html"
    from_states: tuple[CommandState, ...] = IDLE

    def check(self, access: AccessContext, admission: Admission, grant: Grant | None) -> None:
        if admission.current_command is None:
            raise Conflict(_("This admission has ended."))
        if admission.is_quarantined:
            raise Conflict(_("It is in quarantine, until release staff classify it again."))
        if admission.current_command.state not in self.from_states:
            raise Conflict(_("The worker is seeing to its command."))


class Retry(AdmissionAction):
    code = "admission.retry"
    label = _("Send again now")
    done = _("Sent again")
    explanation = _("The command goes exactly as it was saved, so it cannot take effect twice.")
    success_message = _("The command for %s is being sent again.")

    def change(self, proof: Proof, admission: Admission, answers: dict[str, Any]) -> None:
        store.send_now(admission, proof=proof)


class Settle(AdmissionAction):
    code = "admission.settle"
    label = _("Ask the payer to settle")
    done = _("Settlement asked for")
    explanation = _(
        "The payer gives its final word. If the bind took effect, the payment is disbursed. If "
        "not, it never can, and the payment is due again."
    )
    success_message = _("The payer is being asked to settle %s.")

    def check(self, access: AccessContext, admission: Admission, grant: Grant | None) -> None:
        super().check(access, admission, grant)
        if admission.stage != Stage.BINDING:
            raise Conflict(_("Only a bind that has given no evidence can be settled."))

    def change(self, proof: Proof, admission: Admission, answers: dict[str, Any]) -> None:
        store.ask_to_settle(admission, proof=proof)


class CloseForm(ActionForm):
    finding = forms.ChoiceField(
        label=_("What the payer says"),
        widget=forms.RadioSelect,
        choices={
            "unpaid": _("It has not paid this: let the payment be released again"),
            "paid": _("It has paid this amount to this payee: count the payment as disbursed"),
            "other": _("It has paid this payee another amount: count that amount instead"),
        },
    )
    amount = MoneyField(label=_("The other amount, if there is one"), required=False)
    reason = NoteField(label=_("How you know"))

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
    label = _("Close the blocker")
    done = _("Blocker closed")
    explanation = _(
        "Ask the payer what it has under this reference first. While it has a live or bound hold "
        "there, it refuses any new release."
    )
    success_message = _("The blocker on %s is closed.")
    form = CloseForm
    from_states = (CommandState.BLOCKED,)
    is_dangerous = True

    def check(self, access: AccessContext, admission: Admission, grant: Grant | None) -> None:
        if admission.is_fenced:
            raise Conflict(_("It is fenced, and only the payer's word lifts a fence."))
        super().check(access, admission, grant)

    def change(self, proof: Proof, admission: Admission, answers: dict[str, Any]) -> None:
        paid = answers["finding"] == "paid"
        store.close(admission, paid, answers["amount"], reason=answers["reason"], proof=proof)


PAYER_CHANGED = _("The host's settings no longer name the payer and client that it was saved for.")


class PendingAction(FormAction[PendingCommand]):
    subject = PendingCommand
    minimum_levels = {Role.RELEASE: Level.STATE}
    template = "payer/pending/action.html"
    allowed_during_pause = True

    def check(self, access: AccessContext, command: PendingCommand, grant: Grant | None) -> None:
        if command.current_command is None:
            raise Conflict(_("This admission has ended."))
        if not (access.gate.paused or command.is_quarantined):
            raise Conflict(_("The workbench is open, and the worker is seeing to it."))


class EvidenceForm(ActionForm):
    evidence = NoteField(
        label=_("Evidence"),
        help_text=_("What this rests on. Name no child or caregiver: release staff read this."),
        error_messages={"required": _("Say what this rests on.")},
    )


class ClassifyForm(EvidenceForm):
    field_order: tuple[str, ...] = ("finding", "evidence")

    finding = forms.ChoiceField(
        label=_("Class"),
        widget=forms.RadioSelect,
        choices={
            PendingClass.RECOVERY.value: _("Reconciled recovery: go on once the workbench is open"),
            PendingClass.QUARANTINE.value: _(
                "Quarantine: send nothing until it is classified again"
            ),
        },
    )


class Classify(PendingAction):
    code = "pending.classify"
    label = _("Classify")
    done = _("Pending command classified")
    explanation = _("Either way its month stays blocked, and any fence stays up.")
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
        label=_("Commands"),
        widget=forms.RadioSelect,
        choices={
            "unclassified": _("All that have no class"),
            "quarantined": _("All in quarantine"),
        },
    )
    count = CountField(
        label=_("How many those are"),
        help_text=_("Type the number above, to confirm it."),
    )


class ClassifyMany(FormAction[None]):
    """Classify a whole group, since a pause can leave more commands than anyone could tick."""

    code = "pending.classify_many"
    label = _("Classify many at once")
    done = _("Pending commands classified")
    explanation = _("Each gets its own entry in the journal, with this evidence.")
    minimum_levels = {Role.RELEASE: Level.STATE}
    form = ClassifyManyForm
    template = "payer/pending/many.html"
    allowed_during_pause = True

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        if not any(group.exists() for group in self._groups(access).values()):
            raise Conflict(_("No command awaits a class, and none is in quarantine."))

    def context(self, access: AccessContext, subject: None) -> dict[str, Any]:
        return {name: group.count() for name, group in self._groups(access).items()}

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        group = self._groups(proof.access)[answers["which"]]
        finding = PendingClass(answers["finding"])
        PendingCommand.lock(ids := list(group.values_list("pk", flat=True)))
        group = group.filter(pk__in=ids).order_by("pk")
        if len(commands := list(group)) != answers["count"]:
            raise Invalid(gettext("Their number is %d.") % len(commands), "count")
        if finding == PendingClass.RECOVERY:
            commands = list(group.filter(queries.reconcilable()))
        store.classify(commands, finding, evidence=answers["evidence"], proof=proof)
        count = len(commands)
        message = (
            ngettext("%d command is classified.", "%d commands are classified.", count) % count
        )
        if left := answers["count"] - count:
            why = gettext("Left, as saved for a payer or client that is no longer set up: %d.")
            message = f"{message} {why % left}"
        return Outcome(message, reverse("pending_commands"))

    def _groups(self, access: AccessContext) -> dict[str, QuerySet[PendingCommand]]:
        return {
            "unclassified": queries.pending().filter(queries.unclassified(access.gate)),
            "quarantined": queries.pending().filter(queries.QUARANTINED),
        }
