"""Correcting a caregiver's payee id, and sending their unreleased payments after it."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.recipients import store as recipients
from deliveries.recipients import waiting
from deliveries.recipients.actions import Change
from deliveries.recipients.forms import SEEN_BY_ALL
from deliveries.recipients.models import Recipient
from reviews.agreements.caregivers.actions import unless_taken
from reviews.agreements.models import Agreement
from reviews.payments import months
from reviews.payments.codes import PaymentState
from reviews.payments.models import Payment
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action, Outcome
from workbench.authority.forms import ActionForm
from workbench.authority.proofs import Proof
from workbench.authority.refusals import NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.rules import why_not
from workbench.forms.fields import NoteField
from workbench.tables.identifiers import check_identifier, clean_identifier

UNSETTLED = (PaymentState.DUE, PaymentState.RELEASED)


class PayeeIdForm(ActionForm):
    subject: Recipient

    payee_id = forms.CharField(
        label=_("Payee id"), help_text=_("As the payment system knows them."), max_length=60
    )
    reason = NoteField(label=_("How you know"), help_text=SEEN_BY_ALL)

    def clean_payee_id(self) -> str:
        payee_id = clean_identifier(self.cleaned_data["payee_id"])
        check_identifier(payee_id)
        if payee_id == self.subject.payee_id:
            raise forms.ValidationError(gettext("That is already their payee id."))
        others = Recipient.objects.exclude(pk=self.subject.pk)
        if others.filter(Recipient.has_payee_id(payee_id)).exists():
            raise forms.ValidationError(
                gettext(
                    "Another record has that payee id. If it is the same person, merge the two "
                    "records, or change the agreement's caregiver to that one."
                )
            )
        return payee_id


class CorrectPayeeId(Change):
    code = "recipient.correct_payee_id"
    label = _("Correct the payee id")
    done = _("Payee id corrected")
    explanation = _(
        "For the same person. To pay someone else, change the agreement's caregiver. Every payment "
        "of theirs that has not been released goes to the new id. The family is sent nothing."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = PayeeIdForm
    template = "reviews/payee_id.html"

    def context(self, access: AccessContext, recipient: Recipient) -> dict[str, Any]:
        return {"cases": recipient.cases_for(access)}

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        agreements = lock_agreements(recipient)
        if any(why_not(proof.access, RedirectPayments.code, each) for each in agreements):
            # One sentence for every cause, so that a refusal does not betray a restricted case.
            raise NotPermitted(gettext("Other staff look after this recipient."))
        with unless_taken():
            values = {"payee_id": answers["payee_id"]}
            recipients.change(recipient, values, proof=proof, reason=answers["reason"])
        waiting.renew([(proof, recipient)])
        redirect_payments(recipient, agreements, proof=proof)
        message = gettext("%(name)s's payee id is now %(id)s.")
        facts = {"name": recipient, "id": recipient.payee_id}
        return Outcome(message % facts, recipient.get_absolute_url())


class RedirectPayments(Action[Agreement]):
    """Has an agreement's payments recalculated, after its payee was given another id or merged."""

    code = "agreement.redirect_payments"
    done = _("Payments recalculated for a corrected payee")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}


def lock_agreements(caregiver: Recipient) -> list[Agreement]:
    """Lock and return this caregiver's agreements, and any former one that has yet to pay them."""
    unsettled = Payment.objects.filter(recipient=caregiver, state__in=UNSETTLED)
    present = Agreement.objects.filter(caregiver=caregiver).values("pk")
    paying = Agreement.objects.filter(pk__in=present.union(unsettled.values("agreement")))
    Agreement.lock(paying.values("pk"))
    return list(paying.select_related(*Agreement.loaded_with).order_by("pk"))


def redirect_payments(caregiver: Recipient, agreements: list[Agreement], *, proof: Proof) -> None:
    """Queue each agreement's months, from the first that has yet to pay this caregiver."""
    for agreement in agreements:
        theirs = agreement.payments.filter(recipient=caregiver, state__in=UNSETTLED)
        if first := theirs.order_by("month").first():
            further = proof.transaction.prove(agreement, code=RedirectPayments.code)
            further.record(agreement, after={"first_month": first.month})
            months.queue([months.Touch(further, agreement, first.month)])
