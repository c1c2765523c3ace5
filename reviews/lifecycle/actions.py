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

    def applies_to(self, access: AccessContext, agreement: Agreement) -> bool:
        try:
            return rules.action_to_start(agreement) == self.code
        except Conflict:
            return False

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        super().check(access, agreement, grant)
        if rules.action_to_start(agreement) != self.code:
            raise Conflict(_("Its present status and reason call for another action."))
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
    done = _("Agreement activated")
    success_message = _("%s is active.")
    explanation = _("Payments are due from this date, and the first reviews count from it.")
    statuses = (Status.PENDING,)
    notice_kind = "activated"


class ReinstateAfterReview(StartAction):
    code = "agreement.reinstate_after_review"
    label = _("Reinstate after its review")
    done = _("Agreement reinstated")
    explanation = _("Payments are due again from this date.")


class Reinstate(ReinstateAfterReview):
    code = "agreement.reinstate"
    label = _("Reinstate")
    minimum_levels = {Role.SUPERVISOR: Level.REGIONAL}


class StopAction(AgreementAction):
    """An action that stops payments, by giving the agreement the status that its form names."""

    form: ClassVar[type[forms.StopForm]]
    statuses: ClassVar[tuple[Status, ...]] = LIVE
    explanation = _("No payment is due from this date. Its open reviews are closed.")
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
    menu_position = 30
    done = _("Agreement suspended")
    success_message = _("%s is suspended.")
    explanation = _("No payment is due from this date until it is reinstated.")
    form = forms.SuspendForm
    closes_reviews = False

    def applies_to(self, access: AccessContext, agreement: Agreement) -> bool:
        return agreement.status == Status.ACTIVE


class Terminate(StopAction):
    code = "agreement.terminate"
    label = _("Terminate")
    menu_position = 35
    done = _("Agreement terminated")
    success_message = _("%s is terminated.")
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
    label = _("Record its expiry")
    menu_position = 40
    done = _("Agreement expired")
    success_message = _("%s has expired.")
    form = forms.ExpireForm


class Amend(AgreementAction):
    code = "agreement.amend"
    label = _("Amend the amount")
    menu_position = 15
    has_button = True
    done = _("Terms amended")
    success_message = _("%s is amended.")
    explanation = _("Its reviews stay where they are.")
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
    menu_position = 55
    done = _("Per diem recorded")
    success_message = _("The per diem of %s is updated.")
    explanation = _("No payment is due from that day. The sweep then ends the agreement.")
    form = forms.PerDiemForm
    statuses = LIVE

    def applies_to(self, access: AccessContext, agreement: Agreement) -> bool:
        return super().applies_to(access, agreement) and rules.per_diem_applies(agreement, access)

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
        "This takes the place of the newest entry, which stays in the history. If you give a later "
        "date, what applied before that entry carries on until then. Payments are worked out "
        "again, and notices that have not gone are cancelled."
    )

    def notice(self, agreement: Agreement, policy: Policy, **corrected: Fact) -> Notice:
        facts = current_facts(agreement, policy)
        return notice_about(agreement, "corrected", policy, **(facts | corrected))


class CorrectStatus(CorrectionAction):
    code = "agreement.correct_status"
    label = _("Correct the status")
    menu_position = 80
    done = _("Status corrected")
    form = forms.CorrectStatusForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        status, policy = answers["status"], access.policy
        death_stands = answers.get("death_stands", False)
        agreement = preview_death(agreement, answers["whose_death"], death_stands=death_stands)
        words = BLANK if status == BLANK else status_in_words(status, answers["reason"], policy)
        notice = self.notice(agreement, policy, status=words, effective_on=answers["on"])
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
    menu_position = 85
    done = _("Terms corrected")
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
