from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import PendingClass
from deliveries.payer.models import PendingCommand
from deliveries.payer.pending import forms, queries, store
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant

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


class Classify(PendingAction):
    code = "pending.classify"
    label = _("Classify")
    done = _("Pending command classified")
    explanation = _("Either way its month stays blocked, and any fence stays up.")
    form = forms.ClassifyForm

    def run(self, proof: Proof, command: PendingCommand, answers: dict[str, Any]) -> Outcome:
        finding = PendingClass(answers["finding"])
        if finding == PendingClass.RECOVERY and not queries.is_reconcilable(command):
            raise Invalid(PAYER_CHANGED, "finding")
        store.classify([command], finding, evidence=answers["evidence"], proof=proof)
        return Outcome(f"{command}: {finding.label}.", command.get_absolute_url())


class ClassifyMany(FormAction[None]):
    """Classify a whole group, since a pause can leave more commands than anyone could tick."""

    code = "pending.classify_many"
    label = _("Classify many at once")
    done = _("Pending commands classified")
    explanation = _("Each gets its own entry in the journal, with this evidence.")
    minimum_levels = {Role.RELEASE: Level.STATE}
    form = forms.ClassifyManyForm
    template = "payer/pending/many.html"
    allowed_during_pause = True

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        if not any(group.exists() for group in self._groups(access).values()):
            raise Conflict(_("No command awaits a class, and none is in quarantine."))

    def context(self, access: AccessContext, subject: None) -> dict[str, Any]:
        return {name: group.count() for name, group in self._groups(access).items()}

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        group, finding = (
            self._groups(proof.access)[answers["which"]],
            PendingClass(answers["finding"]),
        )
        PendingCommand.lock(ids := list(group.values_list("pk", flat=True)))
        group = group.filter(pk__in=ids)
        if len(commands := list(group.order_by("pk"))) != answers["count"]:
            raise Invalid(gettext("Their number is %d.") % len(commands), "count")
        if finding == PendingClass.RECOVERY:
            commands = list(group.filter(queries.reconcilable()).order_by("pk"))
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
            forms.UNCLASSIFIED: queries.pending().filter(queries.unclassified(access.gate)),
            forms.QUARANTINED: queries.pending().filter(queries.QUARANTINED),
        }
