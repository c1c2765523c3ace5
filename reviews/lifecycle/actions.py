"""The actions that change or correct an agreement's status, amount or per diem."""

from datetime import date
from typing import Any, ClassVar

from django.utils.translation import gettext_lazy as _

from deliveries.notices import Fact, Notice
from reviews.agreements import rules
from reviews.agreements.actions import AgreementAction, Answers
from reviews.agreements.models import Agreement
from reviews.agreements.notices.wording import (
    BLANK,
    current_facts,
    notice_about,
    per_diem_notices,
    reason_facts,
    replaced_amount_sentence,
    status_in_words,
    status_notice,
)
from reviews.codes import LIVE, ReviewKind, Status
from reviews.lifecycle import forms, scheduling, store
from reviews.lifecycle.caregivers.store import preview_death, record_death
from workbench.authority.access import AccessContext
from workbench.authority.forms import Outcome
from workbench.authority.policy import Policy
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant


class StartAction(AgreementAction):
    """An action that makes an agreement active. Its status and reason decide which one applies."""

    form = forms.StartForm
    statuses = tuple(Status)
    notice_kind: ClassVar[str] = "reinstated"
    success_message = _("%s is reinstated.")
    menu_position = 0
    has_button = True

    def is_listed(self, access: AccessContext, agreement: Agreement) -> bool:
        try:
            return rules.action_to_start(agreement) == self.code
        except Conflict:
            return False

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        super().check(access, agreement, grant)
        if rules.action_to_start(agreement) != self.code:
            raise Conflict(_("This action does not fit the agreement's current status."))
        rules.check_startable(agreement, access)

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        on = answers["on"]
        renewal_due: Fact = BLANK
        if agreement.status in LIVE:
            renewal_due = agreement.open_reviews[ReviewKind.RENEWAL].due_on
        elif isinstance(on, date):
            renewal_due = scheduling.dues_on_starting(agreement, on, access)[ReviewKind.RENEWAL]
        facts = {"monthly_amount": agreement.monthly_amount, "renewal_due": renewal_due}
        notice = notice_about(agreement, self.notice_kind, access.policy, effective_on=on, **facts)
        return [notice, *per_diem_notices(agreement, Status.ACTIVE, access.policy)]

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        store.start(agreement, answers["on"], proof=proof, note=answers["note"])


class Activate(StartAction):
    code = "agreement.activate"
    label = _("Activate")
    heading = _("Activate %s's agreement")
    done = _("Agreement activated")
    success_message = _("%s is active.")
    explanation = _(
        "Payments start on the date below, and the first reviews are scheduled from it."
    )
    statuses = (Status.PENDING,)
    notice_kind = "activated"


class ReinstateAfterReview(StartAction):
    code = "agreement.reinstate_after_review"
    label = _("Reinstate after review")
    heading = _("Reinstate %s's agreement")
    done = _("Agreement reinstated")
    explanation = _("Payments start again on the date below.")


class Reinstate(ReinstateAfterReview):
    code = "agreement.reinstate"
    label = _("Reinstate")
    minimum_levels = {Role.SUPERVISOR: Level.REGIONAL}


class StopAction(AgreementAction):
    """An action that stops payments, by giving the agreement the status that its form names."""

    form: ClassVar[type[forms.StopForm]]
    statuses: ClassVar[tuple[Status, ...]] = LIVE
    explanation = _("Payments stop on the date below, and any open reviews are closed.")
    is_dangerous = True
    store_prepares_notice = True
    closes_reviews = True

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        status, reason, on = self.form.status, answers["reason"], answers["on"]
        return [status_notice(agreement, status, reason, on, access.policy)]

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        reason, on, note = answers["reason"], answers["on"], answers["note"]
        rules.check_reason_is_true(agreement, reason, on)
        rules.check_not_awaiting_approval(agreement, reason)
        store.change_status(
            [store.StatusChange(proof, agreement, self.form.status, reason, on, note)]
        )


class Decline(StopAction):
    code = "agreement.decline"
    label = _("Decline")
    heading = _("Decline the application for %s")
    menu_position = 10
    has_button = True
    done = _("Agreement declined")
    success_message = _("%s is declined.")
    explanation = _("The application is closed, and nothing is paid.")
    form = forms.DeclineForm
    statuses = (Status.PENDING,)


class Suspend(StopAction):
    code = "agreement.suspend"
    label = _("Suspend")
    heading = _("Suspend %s's agreement")
    menu_position = 30
    done = _("Agreement suspended")
    success_message = _("%s is suspended.")
    explanation = _("Payments stop on the date below, until the agreement is reinstated.")
    form = forms.SuspendForm
    closes_reviews = False

    def is_listed(self, access: AccessContext, agreement: Agreement) -> bool:
        return agreement.status == Status.ACTIVE


class Terminate(StopAction):
    code = "agreement.terminate"
    label = _("End the agreement")
    heading = _("End %s's agreement")
    menu_position = 35
    done = _("Agreement ended")
    success_message = _("%s has ended.")
    form = forms.TerminateForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        return super().notices(access, preview_death(agreement, answers["whose_death"]), answers)

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        """Record whose death it was first, since that decides who is sent the notice."""
        record_death(agreement, answers["whose_death"], proof=proof)
        return super().run(proof, agreement, answers)


class Expire(StopAction):
    code = "agreement.expire"
    label = _("Record that it expired")
    heading = _("Record that %s's agreement expired")
    menu_position = 40
    done = _("Expiration recorded")
    success_message = _("%s has expired.")
    form = forms.ExpireForm


class Amend(AgreementAction):
    code = "agreement.amend"
    label = _("Change the amount")
    heading = _("Change the monthly amount for %s")
    menu_position = 15
    has_button = True
    done = _("Monthly amount changed")
    success_message = _("The monthly amount of %s is changed.")
    explanation = _("The due dates of the reviews do not change.")
    form = forms.AmendForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        if agreement.status == Status.PENDING:
            return []
        facts = {
            "effective_on": answers["on"],
            "monthly_amount": answers["monthly_amount"],
            "previous_amount": agreement.monthly_amount,
        }
        return [notice_about(agreement, "amended", access.policy, **facts)]

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        amount, on = answers["monthly_amount"], answers.get("on", agreement.terms_since)
        store.amend(agreement, amount, on, proof=proof, note=answers["note"])


class RecordPerDiem(AgreementAction):
    code = "agreement.record_per_diem"
    label = _("Record a per diem")
    heading = _("Record a per diem for %s")
    menu_position = 55
    done = _("Per diem recorded")
    success_message = _("The per diem of %s is updated.")
    explanation = _(
        "A per diem is foster care pay. Payments under this agreement stop on the day it begins, "
        "and a sweep then ends the agreement."
    )
    form = forms.PerDiemForm
    statuses = LIVE

    def is_listed(self, access: AccessContext, agreement: Agreement) -> bool:
        return super().is_listed(access, agreement) and rules.per_diem_applies(agreement, access)

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        super().check(access, agreement, grant)
        if not rules.per_diem_applies(agreement, access):
            raise Conflict(rules.NO_PER_DIEM)

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        if answers["on"] is None:
            return [notice_about(agreement, "per_diem_removed", access.policy)]
        return [notice_about(agreement, "per_diem", access.policy, effective_on=answers["on"])]

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        store.record_per_diem(agreement, answers["on"], proof=proof, note=answers["note"])


class CorrectionAction(AgreementAction):
    minimum_levels = {Role.SUPERVISOR: Level.REGIONAL}
    statuses = tuple(status for status in Status if status != Status.PENDING)
    success_message = _("%s is corrected.")
    explanation = _(
        "Use this to fix a mistake in the latest change. The mistake stays in the history. If you "
        "enter a later date, what applied before the mistake continues until that date. Payments "
        "are recalculated, and unsent notices are canceled."
    )

    def notice(self, agreement: Agreement, policy: Policy, **corrected: Fact) -> Notice:
        facts = current_facts(agreement, policy)
        return notice_about(agreement, "corrected", policy, **(facts | corrected))


class CorrectStatus(CorrectionAction):
    code = "agreement.correct_status"
    label = _("Correct the status")
    heading = _("Correct the status of %s's agreement")
    menu_position = 80
    done = _("Status corrected")
    form = forms.CorrectStatusForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        status, policy = answers["status"], access.policy
        death_stands = answers.get("death_stands", False)
        agreement = preview_death(agreement, answers["whose_death"], death_stands=death_stands)
        facts: dict[str, Fact] = {"status": BLANK}
        if status != BLANK:
            facts = reason_facts(agreement, status, answers["reason"], policy)
            facts["status"] = status_in_words(status, answers["reason"], policy)
        notice = self.notice(agreement, policy, effective_on=answers["on"], **facts)
        return [notice, *per_diem_notices(agreement, status, policy)]

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        death_stands = answers.get("death_stands", False)
        record_death(agreement, answers["whose_death"], proof=proof, death_stands=death_stands)
        return super().run(proof, agreement, answers)

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        status, reason, on = Status(answers["status"]), answers["reason"], answers["on"]
        store.correct_status(agreement, status, reason, on, proof=proof, note=answers["note"])


class CorrectTerms(CorrectionAction):
    code = "agreement.correct_terms"
    label = _("Correct the amount")
    heading = _("Correct the monthly amount for %s")
    menu_position = 85
    done = _("Monthly amount corrected")
    form = forms.CorrectTermsForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        amount, on = answers["monthly_amount"], answers["on"]
        facts = {"monthly_amount": amount, "amount_from": on}
        if amount != agreement.monthly_amount:
            facts["replaced_amount"] = replaced_amount_sentence(
                agreement.monthly_amount, access.policy
            )
        notice = self.notice(agreement, access.policy, **facts)
        return [notice, *per_diem_notices(agreement, agreement.status, access.policy)]

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        amount, on = answers["monthly_amount"], answers["on"]
        store.correct_terms(agreement, amount, on, proof=proof, note=answers["note"])
