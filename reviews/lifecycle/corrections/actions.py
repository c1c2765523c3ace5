from typing import Any

from django.utils.translation import gettext_lazy as _

from deliveries.notices import Fact, Notice
from reviews.agreements.actions import AgreementAction
from reviews.agreements.models import Agreement
from reviews.agreements.notices.previews import BLANK, Answers
from reviews.agreements.notices.wording import (
    current_facts,
    notice_to_caregiver,
    per_diem_notices,
    replaced_amount_sentence,
    status_in_words,
)
from reviews.codes import Status
from reviews.lifecycle.caregivers import deaths
from reviews.lifecycle.corrections import forms, store
from workbench.authority.access import AccessContext
from workbench.authority.actions import Outcome
from workbench.authority.policy import Policy
from workbench.authority.proofs import Proof
from workbench.authority.roles import Level, Role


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
        return notice_to_caregiver(agreement, "corrected", policy, **(facts | corrected))


class CorrectStatus(CorrectionAction):
    code = "agreement.correct_status"
    label = _("Correct the status")
    menu_position = 80
    done = _("Status corrected")
    form = forms.StatusForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        status, policy = answers["status"], access.policy
        death_stands = answers.get("death_stands", False)
        agreement = deaths.preview(agreement, answers["whose_death"], death_stands=death_stands)
        words = BLANK if status == BLANK else status_in_words(status, answers["reason"], policy)
        notice = self.notice(agreement, policy, status=words, effective_on=answers["on"])
        return [notice, *per_diem_notices(agreement, status, policy)]

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        death_stands = answers.get("death_stands", False)
        deaths.record(agreement, answers["whose_death"], proof=proof, death_stands=death_stands)
        return super().run(proof, agreement, answers)

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        status, reason, on = Status(answers["status"]), answers["reason"], answers["on"]
        store.correct_status(agreement, status, reason, on, proof=proof, note=answers["note"])


class CorrectTerms(CorrectionAction):
    code = "agreement.correct_terms"
    label = _("Correct the amount")
    menu_position = 85
    done = _("Terms corrected")
    form = forms.TermsForm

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
