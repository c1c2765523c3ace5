"""Merging two recipient records that are the same person."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.recipients import store as recipients
from deliveries.recipients import twins
from deliveries.recipients.actions import Change
from deliveries.recipients.forms import SEEN_BY_ALL
from deliveries.recipients.models import Cause, Recipient, Tie
from reviews.agreements.caregivers import payee_ids, store
from reviews.agreements.models import Agreement
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, Outcome
from workbench.authority.forms import ActionForm
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid
from workbench.authority.roles import Level, Role
from workbench.authority.rules import why_not
from workbench.forms.fields import NoteField

# A merge must not lift any of these, so the two records have to agree on them first.
MUST_AGREE = {
    "safety_hold": _("Only one of the two is on a safety hold."),
    "enabled": _("Only one of the two is disabled."),
    "death": _("The two records do not say the same about a death."),
    "is_test": _("Only one of the two is a test recipient."),
}
CHANGED = _("That record has changed since you opened this page. Check it and choose again.")


class MergeForm(ActionForm):
    subject: Recipient

    duplicate = forms.ChoiceField(
        label=_("Which record is the same person?"),
        widget=forms.RadioSelect,
        error_messages={"invalid_choice": CHANGED},
    )
    reason = NoteField(label=_("How you know"), help_text=SEEN_BY_ALL)

    def fit(self) -> None:
        visible = twins.visible(self.subject, self.access)
        self.twins = {_version(twin): twin for twin in visible}
        self.choose("duplicate", {key: self._describe(twin) for key, twin in self.twins.items()})

    def _describe(self, twin: Recipient) -> str:
        cases = ", ".join(case.reference for case in twin.cases_for(self.access))
        payee = gettext("payee %s") % twin.payee_id if twin.payee_id else gettext("no payee id")
        return f"{twin} ({payee}): {cases}"

    def clean_duplicate(self) -> Recipient:
        kept, duplicate = self.subject, self.twins[self.cleaned_data["duplicate"]]
        if duplicate.payee_id and not kept.payee_id:
            raise forms.ValidationError(
                _("Only that record has a payee id. Open it, and merge this one into it instead.")
            )
        for name, fault in MUST_AGREE.items():
            if getattr(kept, name) != getattr(duplicate, name):
                raise forms.ValidationError(gettext("%s Make them agree first.") % fault)
        if kept.consent and twins.blocks_on(duplicate, Cause.WITHDRAWAL).exists():
            raise forms.ValidationError(
                _("Consent was withdrawn on that record. Withdraw it on this one first.")
            )
        return duplicate


class Merge(Change):
    code = "recipient.merge"
    label = _("Merge a duplicate into this record")
    done = _("Duplicate merged into this record")
    explanation = _(
        "The duplicate's agreements and waiting notices move to this record. Payments that have "
        "not been released go to this record's payee id. The duplicate is closed and keeps its "
        "history. Its unsent messages and standing note must be written again."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = MergeForm
    template = "reviews/merge.html"
    is_grave = True

    def lock(self, subject_id: int) -> None:
        """Cases are locked before recipients, and the duplicate is one of this record's twins."""
        for kept in Recipient.objects.filter(pk=subject_id):
            Case.lock(Tie.objects.filter(recipient__in=twins.of(kept)).values("case"))
        super().lock(subject_id)

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if not twins.visible(recipient, access).exists():
            raise Conflict(_("No other record that you can see has the same address."))

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        duplicate, reason = answers["duplicate"], answers["reason"]
        payee_ids.lock_agreements(duplicate)
        Recipient.lock([duplicate.pk])
        if not Recipient.objects.filter(pk=duplicate.pk, epoch=duplicate.epoch).exists():
            raise Invalid(CHANGED, field="duplicate")
        agreements = payee_ids.lock_agreements(duplicate)  # Now no other can be given to it.
        # One sentence for every cause, so that a refusal does not betray a restricted case.
        if not self.is_theirs(proof.access, duplicate, proof.grant) or any(
            why_not(proof.access, MoveAgreement.code, each) for each in agreements
        ):
            message = gettext("Other staff look after that record. Ask someone who covers both.")
            raise Invalid(message, field="duplicate")
        payee_ids.redirect_payments(duplicate, agreements, proof=proof)
        for agreement in (each for each in agreements if each.caregiver_id == duplicate.pk):
            moving = proof.transaction.prove(agreement, code=MoveAgreement.code)
            month = store.first_unreleased_month(agreement, proof.access.today)
            store.change_caregiver(agreement, recipient, month, proof=moving, note=reason)
        recipients.merge(duplicate, recipient, proof=proof, reason=reason)
        message = gettext("The duplicate is merged into %s.") % recipient
        return Outcome(message, recipient.get_absolute_url())


class MoveAgreement(Action[Agreement]):
    """Moves one agreement, ended or not, to the record that a merge keeps. It sends no notice."""

    code = "agreement.merge_caregiver"
    done = _("Caregiver's records merged")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}


def _version(recipient: Recipient) -> str:
    """The epoch is part of the choice, so that a record that has since changed is not merged."""
    return f"{recipient.pk}:{recipient.epoch}"
