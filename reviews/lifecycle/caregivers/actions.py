"""The actions that change who is paid for an agreement."""

from functools import partial
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.contacts import store as recipients
from deliveries.contacts.actions import RecipientAction
from deliveries.ledger import recipient_changes
from deliveries.notices import Notice
from deliveries.recipients.models import Recipient, Tie
from deliveries.recipients.queries import sharing_with, visible_sharing_with
from reviews.agreements.actions import AgreementAction, Answers
from reviews.agreements.models import Agreement
from reviews.agreements.notices.wording import notice_about, notice_to
from reviews.codes import Status
from reviews.lifecycle import queries
from reviews.lifecycle.caregivers import forms, store
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.forms import Outcome
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.rules import why_not
from workbench.authority.scope import Grant


class ChangeCaregiver(AgreementAction):
    code = "agreement.change_caregiver"
    label = _("Change the caregiver")
    heading = _("Change %s's caregiver")
    menu_position = 50
    done = _("Caregiver changed")
    success_message = _("%s has a new caregiver.")
    explanation = _(
        "Use this when a different person should be paid. If only the payee ID is wrong or "
        "missing, correct it on the caregiver's own page instead."
    )
    form = forms.ChangeCaregiverForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        if agreement.status == Status.PENDING:
            return []
        new, on, policy = answers["caregiver"], answers["first_month"], access.policy
        ends = notice_about(agreement, "caregiver_ends", policy, effective_on=on)
        if not isinstance(new, Recipient):
            return [ends]
        to_new = partial(notice_to, new, agreement, policy=policy)
        notices = [to_new("caregiver_begins", effective_on=on), ends]
        # They must also be told why payments are not being made, or will end.
        if agreement.status == Status.SUSPENDED:
            notices.append(to_new("suspended", effective_on=agreement.status_since))
        if agreement.per_diem_from:
            notices.append(to_new("per_diem", effective_on=agreement.per_diem_from))
        return notices

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        if (caregiver := answers["caregiver"]).pk:
            # This lock is taken out of the usual order, so waiting for it could deadlock.
            locking = Recipient.objects.select_for_update(no_key=True, nowait=True)
            answers["caregiver"] = locking.get(pk=caregiver.pk)
        with store.refuse_if_taken():
            return super().run(proof, agreement, answers)

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        caregiver, month = answers["caregiver"], answers["first_month"]
        store.change_caregiver(agreement, caregiver, month, proof=proof, note=answers["note"])


class CorrectPayeeId(RecipientAction):
    code = "recipient.correct_payee_id"
    label = _("Correct the payee ID")
    done = _("Payee ID corrected")
    explanation = _(
        "Use this when the person is right but the ID is wrong. Their payments that have not been "
        "released go to the new ID, and no notice is sent. To pay someone else, change the "
        "agreement's caregiver instead."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.PayeeIdForm
    template = "agreements/payee_id.html"

    def context(self, access: AccessContext, recipient: Recipient) -> dict[str, Any]:
        return {"cases": recipient.cases_for(access)}

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        agreements = store.lock_agreements(recipient)
        if any(why_not(proof.access, RedirectPayments.code, each) for each in agreements):
            # One sentence for every cause, so that a refusal does not reveal a restricted case.
            raise NotPermitted(gettext("Other staff look after this recipient."))
        with store.refuse_if_taken():
            values = {"payee_id": answers["payee_id"]}
            recipients.change(recipient, values, proof=proof, reason=answers["reason"])
        recipient_changes.renew([(proof, recipient)])
        store.redirect_payments(recipient, agreements, proof=proof)
        message = gettext("%(name)s's payee ID is now %(id)s.")
        facts = {"name": recipient, "id": recipient.payee_id}
        return Outcome(message % facts, recipient.get_absolute_url())


class RedirectPayments(Action[Agreement]):
    """Recalculates an agreement's payments after its payee is merged or given another id."""

    code = "agreement.redirect_payments"
    done = _("Payments recalculated for a corrected payee")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}


class Merge(RecipientAction):
    code = "recipient.merge"
    label = _("Merge a duplicate into this record")
    done = _("Duplicate merged into this record")
    explanation = _(
        "The duplicate's agreements and waiting notices move to this record. Payments that have "
        "not been released go to this record's payee ID. The duplicate is closed and keeps its "
        "history. Its unsent messages and standing note must be written again."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.MergeForm
    template = "agreements/merge.html"
    is_dangerous = True

    def lock(self, subject_id: int) -> None:
        """Lock the cases of every possible duplicate first, since cases come before recipients."""
        for kept in Recipient.objects.filter(pk=subject_id):
            Case.lock(Tie.objects.filter(recipient__in=sharing_with(kept)).values("case"))
        super().lock(subject_id)

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if not visible_sharing_with(recipient, access).exists():
            raise Conflict(_("No other record that you can see has the same address."))

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        duplicate, reason = answers["duplicate"], answers["reason"]
        store.lock_agreements(duplicate)
        Recipient.lock([duplicate.pk])
        if not Recipient.objects.filter(pk=duplicate.pk, epoch=duplicate.epoch).exists():
            raise Invalid(forms.RECORD_CHANGED, field="duplicate")
        agreements = store.lock_agreements(duplicate)  # With it locked, the list is final.
        # One sentence for every cause, so that a refusal does not reveal a restricted case.
        if not self.is_theirs(proof.access, duplicate, proof.grant) or any(
            why_not(proof.access, MoveAgreement.code, each) for each in agreements
        ):
            message = gettext("Other staff look after that record. Ask someone who covers both.")
            raise Invalid(message, field="duplicate")
        store.redirect_payments(duplicate, agreements, proof=proof)
        for agreement in (each for each in agreements if each.caregiver_id == duplicate.pk):
            moving = proof.transaction.prove(agreement, code=MoveAgreement.code)
            month = queries.first_unreleased_month(agreement, proof.access.today)
            store.change_caregiver(agreement, recipient, month, proof=moving, note=reason)
        recipients.merge(duplicate, recipient, proof=proof, reason=reason)
        message = gettext("The duplicate is merged into %s.") % recipient
        return Outcome(message, recipient.get_absolute_url())


class MoveAgreement(Action[Agreement]):
    """Moves one agreement, ended or not, to the record that a merge keeps. It sends no notice."""

    code = "agreement.merge_caregiver"
    done = _("Caregiver's records merged")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
