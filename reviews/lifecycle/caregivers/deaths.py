"""Records whether the child or the caregiver died, which decides who is sent notices."""

from copy import copy
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.contacts import store as recipients
from reviews.agreements.models import Agreement
from reviews.codes import CAREGIVER_DIED, DEATH, WhoseDeath
from workbench.authority.proofs import Proof
from workbench.database import bulk


class WhoseDeathField(forms.ChoiceField):
    def __init__(self) -> None:
        super().__init__(
            label=_("Who died?"),
            help_text=_("Nothing more is addressed to a caregiver who died, on any agreement."),
            choices=WhoseDeath,
            widget=forms.RadioSelect,
            required=False,
        )


def clean_whose_death(form: forms.Form, answers: dict[str, Any]) -> None:
    """Require the answer when the reason is a death, and drop it for any other reason."""
    if answers.get("reason") != DEATH:
        answers["whose_death"] = ""
    elif answers.get("whose_death") == "":
        form.add_error("whose_death", _("Say whose death it was."))


def reported_caregivers_death(agreement: Agreement) -> bool:
    """Return whether this agreement's termination may be why its caregiver is recorded as dead."""
    return (
        agreement.status_reason == DEATH
        and agreement.whose_death != WhoseDeath.CHILD
        and bool(agreement.caregiver.death)
    )


def preview(agreement: Agreement, whose_death: str, *, death_stands: bool = False) -> Agreement:
    """Return the agreement with its caregiver as this answer would leave them, for a preview."""
    if (death := _death_after(agreement, whose_death, death_stands)) == agreement.caregiver.death:
        return agreement
    after = copy(agreement)
    after.caregiver = copy(agreement.caregiver)
    after.caregiver.death = death
    return after


def record(
    agreement: Agreement, whose_death: str, *, proof: Proof, death_stands: bool = False
) -> None:
    """Store whose death ends the agreement. Call this before writing the notice."""
    proof.require_within(
        "agreement.terminate", "agreement.correct_status", "review.approve", case=agreement.case
    )
    death = _death_after(agreement, whose_death, death_stands)
    if whose_death != agreement.whose_death:
        proof.record(
            agreement,
            event="agreement.whose_death",
            before={"whose_death": agreement.whose_death},
            after={"whose_death": whose_death},
        )
        agreement.whose_death = whose_death
        bulk.update([agreement], "whose_death")
    if death != agreement.caregiver.death:
        recipients.record_death(agreement.caregiver, death, proof=proof)


def _death_after(agreement: Agreement, whose_death: str, death_stands: bool) -> str:
    """Return the caregiver's `death` once this answer is recorded.

    A correction withdraws the death that the agreement reported, unless the person or another
    agreement confirms it.
    """
    if whose_death in CAREGIVER_DIED:
        return whose_death
    if reported_caregivers_death(agreement) and not death_stands:
        others = Agreement.objects.filter(caregiver=agreement.caregiver).exclude(pk=agreement.pk)
        if not others.filter(whose_death__in=CAREGIVER_DIED).exists():
            return ""
    return agreement.caregiver.death
