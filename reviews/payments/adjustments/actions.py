from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.payments import blockers
from reviews.payments.adjustments import forms, reissues, store
from reviews.payments.calculation.payees import payee_for
from reviews.payments.codes import (
    PAYING,
    AdjustmentStage,
    Resolution,
)
from reviews.payments.forms import ReasonForm
from reviews.payments.models import Adjustment
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant


class AdjustmentAction(FormAction[Adjustment]):
    subject = Adjustment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    template = "payments/act_on_adjustment.html"
    from_stage: AdjustmentStage

    def check(self, access: AccessContext, adjustment: Adjustment, grant: Grant | None) -> None:
        if adjustment.stage != self.from_stage:
            raise Conflict(_("This adjustment is %s.") % adjustment.get_stage_display().lower())


class Propose(AdjustmentAction):
    code = "adjustment.propose"
    label = _("Propose a resolution")
    done = _("Resolution proposed")
    explanation = _("A second finance officer has to approve it.")
    form = forms.ProposalForm
    from_stage = AdjustmentStage.OPEN

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        note, payee = answers["note"], answers.get("payee")
        store.propose(adjustment, answers["resolution"], note=note, payee=payee, proof=proof)
        message = gettext("Your proposal for %s awaits approval.") % adjustment
        return Outcome(message, adjustment.get_absolute_url())


class Approve(AdjustmentAction):
    code = "adjustment.approve"
    label = _("Approve")
    done = _("Resolution approved")
    from_stage = AdjustmentStage.PROPOSED

    def shown(self, adjustment: Adjustment) -> Iterable[Subject]:
        if adjustment.resolution != Resolution.TOP_UP:
            return (adjustment,)
        # Unlike a reissue, a top-up names no payee of its own.
        return adjustment, payee_for(adjustment.agreement, adjustment.month).recipient

    def check(self, access: AccessContext, adjustment: Adjustment, grant: Grant | None) -> None:
        super().check(access, adjustment, grant)
        if adjustment.proposed_by == access.person:
            raise NotPermitted(_("You proposed this, so another finance officer must approve it."))
        if queued := adjustment.queued_month:
            raise Conflict(blockers.explain(queued.state))
        reissues.check_payee(adjustment, access.policy)

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.approve(adjustment, proof=proof)
        if adjustment.resolution in PAYING:
            message = gettext("The adjustment %s is resolved. Its payment awaits release.")
        elif adjustment.resolution == Resolution.RECOVERY:
            message = gettext("The recovery %s is approved. Record each receipt as it arrives.")
        else:
            message = gettext("The adjustment %s is resolved.")
        return Outcome(message % adjustment, adjustment.get_absolute_url())


class TurnDown(AdjustmentAction):
    code = "adjustment.turn_down"
    label = _("Turn down")
    done = _("Resolution turned down")
    form = ReasonForm
    from_stage = AdjustmentStage.PROPOSED

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.turn_down(adjustment, reason=answers["reason"], proof=proof)
        message = gettext("The adjustment %s is open again.") % adjustment
        return Outcome(message, adjustment.get_absolute_url())
