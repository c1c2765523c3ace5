from collections.abc import Iterable
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement
from reviews.sweep import queries, store, tasks
from reviews.sweep.models import Hold, Leg, Row, RowResult, Run, RunState
from reviews.sweep.rules import SweepRules
from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm, FormAction, Outcome
from workbench.authority.models import Office, Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, TryLater
from workbench.authority.roles import Level, Role
from workbench.forms.fields import CountField, NoteField


class PreviewStale(Conflict):
    code = "sweep-preview-stale"


class PreviewExpired(Conflict):
    code = "sweep-preview-expired"
    sentence = _("A preview lasts 30 minutes, and only on the day it was made. Make a new one.")


class PreviewSpent(Conflict):
    code = "sweep-preview-spent"
    sentence = _("This sweep has already been started.")


class SweepRunning(TryLater):
    code = "sweep-running"
    sentence = _("Another sweep is running. Try again when it has finished.")


class PreviewForm(ActionForm):
    include = forms.MultipleChoiceField(
        label=_("Also include agreements that are held back for these reasons"),
        help_text=_(
            "Leave these unchecked unless you have looked into the cases. An agreement whose "
            "findings are waiting for approval is never included."
        ),
        choices=[
            (Hold.UNWARNED, Hold.UNWARNED.label),
            (Hold.FINDINGS, _("Findings were recently returned or withdrawn")),
            (Hold.REVIEWED, Hold.REVIEWED.label),
        ],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    reason = NoteField(
        label=_("Why they are included"),
        help_text=_(
            "This goes in the history of every included agreement, so do not name any family."
        ),
        required=False,
    )

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if answers.get("include") and answers.get("reason") == "":
            self.add_error("reason", _("Say why held-back agreements are included."))
        return answers


class ExecuteForm(ActionForm):
    """Asks for the number of agreements on each leg. Each field is named for its leg."""

    suspend = CountField(label=_("Number to suspend"), min_value=0, required=False)
    terminate = CountField(label=_("Number to end"), min_value=0, required=False)
    handoff = CountField(label=_("Number to hand off"), min_value=0, required=False)


class Preview(FormAction[Office]):
    code = "sweep.preview"
    label = _("Preview a sweep")
    done = _("Sweep previewed")
    explanation = _(
        "A preview lists the agreements that a sweep would suspend or end today, in this office "
        "and those below it. The preview itself changes nothing."
    )
    subject = Office
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = PreviewForm
    template = "sweep/preview.html"

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        access = proof.access
        run = Run(
            as_of=access.today,
            state=RunState.PREVIEWED,
            created_at=access.now,
            office=office,
            previewed_by=access.person,
            waived=[hold for hold in Hold.values if hold in answers["include"]],
            reason=answers["reason"],
        )
        store.add_preview(run, proof=proof)
        among = Agreement.objects.filter(rules.permitted_cases(access, self.code, "case__"))
        if office.level != Level.STATE:
            below = Office.objects.filter(parent=office).values_list("pk", flat=True)
            among = among.filter(case__office__in=[office.pk, *below])
        for leg in Leg:
            for page in SweepRules(access.policy, run.as_of).pages(leg, among, waived=run.waived):
                store.add_rows(run, leg, page, enforced=True, proof=proof)
        message = gettext("The preview of %(run)s is ready. No agreement has been changed.") % {
            "run": run
        }
        return Outcome(message, run.get_absolute_url())


class Execute(FormAction[Run]):
    code = "sweep.execute"
    label = _("Run the sweep")
    done = _("Sweep started")
    explanation = _(
        "To confirm, type each number from the “Ready” column. Payments to these families stop "
        "today, and each family gets a notice."
    )
    subject = Run
    minimum_levels = {Role.SUPERVISOR: Level.REGIONAL}
    form = ExecuteForm
    template = "sweep/execute.html"
    is_dangerous = True

    def pinned_records(self, run: Run) -> Iterable[Subject]:
        """Pin nothing: a preview's rows never change, and `run` checks its state."""
        return ()

    def context(self, access: AccessContext, run: Run) -> dict[str, Any]:
        return queries.run_context(access, run)

    def run(self, proof: Proof, run: Run, answers: dict[str, Any]) -> Outcome:
        access = proof.access
        if run.office_id is None:
            raise PreviewSpent
        for tally in queries.visible_tallies(access, run):
            if (typed := answers[tally.leg] or 0) != tally.chosen:
                raise PreviewStale(
                    gettext("You typed %(typed)d for “%(leg)s”, but the preview has %(is)d ready.")
                    % {"typed": typed, "leg": tally.leg.label, "is": tally.chosen}
                )
        if (state := queries.state_of(run, access)) != RunState.PREVIEWED:
            raise PreviewExpired if state == RunState.EXPIRED else PreviewSpent
        if not store.claim_lease(proof=proof):
            raise SweepRunning
        store.start(run, proof=proof)
        # They confirmed only the rows that they can see, even if they gain access later.
        visible = Row.visible_to(access).filter(pk=OuterRef("pk"))
        hidden = Row.objects.filter(queries.CHOSEN, ~Exists(visible))
        store.record_result(run, hidden, RowResult.NOT_PERMITTED, proof=proof)
        tasks.execute_sweep.defer(run_id=run.pk)
        return Outcome(gettext("%(run)s has started.") % {"run": run}, run.get_absolute_url())


class Observe(Action[Run]):
    """The daily run, which changes an agreement only with a witness from the policy's switch."""

    code = "sweep.observe"
    done = _("Daily sweep started")
    open_to = (ActorKind.SYSTEM,)


class ReportEnding(Action[Run]):
    """Records how a run ended, even during a pause. Whoever starts a run may report a crash."""

    code = "sweep.report"
    done = _("Sweep finished")
    open_to = (ActorKind.SYSTEM, ActorKind.PERSON)
    allowed_during_pause = True


class Announce(Action[Run]):
    code = "sweep.announce"
    done = _("Sweep reported to partners")
    open_to = (ActorKind.SYSTEM,)
