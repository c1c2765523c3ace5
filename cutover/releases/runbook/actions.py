from typing import Any, ClassVar, TypeVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases.base import RELEASE_STAFF, outcome, require_state
from cutover.releases.models import UPCOMING, ReleaseState
from cutover.releases.runbook import forms, store
from cutover.releases.runbook.models import Check, Result, RunbookItem, Step
from workbench.authority.access import AccessContext
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.scope import Grant

ItemT = TypeVar("ItemT", bound=RunbookItem)


class RunbookItemAction(FormAction[ItemT]):
    """Anyone with the release role may take these, so that nothing waits for an absent person."""

    minimum_levels = RELEASE_STAFF
    template = "cutover/runbook_item.html"
    allowed_during_pause = True

    states: ClassVar[tuple[ReleaseState, ...]] = (ReleaseState.APPROVED, ReleaseState.UNDER_WAY)

    def check(self, access: AccessContext, item: ItemT, grant: Grant | None) -> None:
        require_state(item.release, *self.states)
        if item.is_dropped:
            raise Conflict(_("An edit took this out of the runbook."))


class Tick(RunbookItemAction[Step]):
    code = "cutover.tick"
    label = _("Mark as done")
    done = _("Step done")
    subject = Step
    form = forms.NoteForm
    is_done: ClassVar[bool] = True

    def check(self, access: AccessContext, step: Step, grant: Grant | None) -> None:
        super().check(access, step, grant)
        if self.is_done and step.is_too_early:
            raise Conflict(_("This step belongs in the pause, which has not begun."))
        if step.is_done == self.is_done:
            raise Conflict(_("It is already done.") if self.is_done else _("It is not done."))

    def run(self, proof: Proof, step: Step, answers: dict[str, Any]) -> Outcome:
        store.tick(step, is_done=self.is_done, note=answers["note"], proof=proof)
        return outcome(step.release, f"{self.done}: {step}")


class Untick(Tick):
    code = "cutover.untick"
    label = _("Mark as not done")
    done = _("Step marked as not done")
    is_done = False


class Record(RunbookItemAction[Check]):
    code = "cutover.record"
    label = _("Record the result")
    done = _("Check recorded")
    subject = Check
    form = forms.ResultForm
    states = (*UPCOMING, ReleaseState.UNDER_WAY)

    def run(self, proof: Proof, check: Check, answers: dict[str, Any]) -> Outcome:
        store.record(result := Result(of=check, **answers), proof=proof)
        if result.evidence_class < check.needs:
            message = gettext("Recorded, but “%s” needs stronger evidence.")
        else:
            message = gettext("Check recorded: %s")
        return outcome(check.release, message % check)
