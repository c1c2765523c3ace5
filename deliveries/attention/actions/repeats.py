"""A supervisor's actions on the notices that a restore left unknown, or held as repeats."""

from collections.abc import Sequence
from typing import Any, cast

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext, override
from django.utils.translation import gettext_lazy as _

from deliveries.attention import store
from deliveries.attention.actions import deliveries
from deliveries.attention.forms import EvidenceForm, ReissueForm
from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import DeliveryState, Obstacle
from deliveries.ledger.models import Delivery
from deliveries.ledger.repeats import FORGOTTEN_REPLIES
from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, BulkAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.scope import Grant


def is_waiting(row: AnnotatedDelivery) -> bool:
    return row.obstacle == Obstacle.RESTORED and not (row.reissued_as or row.is_closed)


class Send(deliveries.Reissue):
    code = "repeat.send"
    label = _("Send")
    done = _("Chosen to be sent after a restore")
    explanation = _("Choose this if the family has not been told, or should be told again.")
    template = "attention/repeat.html"

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        _check_choice(access, row, deliveries.Reissue.code)

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        (successor,) = _send([proof], answers["reason"])
        return Outcome(gettext("%s will be sent.") % row, successor.get_absolute_url())


class AlreadyTold(deliveries.DeliveryAction):
    code = "repeat.already_told"
    label = _("Already told")
    done = _("The family had already been told")
    explanation = _("Choose this if the family got it before the restore. Nothing is sent.")
    template = Send.template
    form = ReissueForm

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        _check_choice(access, row, deliveries.Close.code)

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        _close([proof], answers["reason"])
        return Outcome(gettext("%s will not be sent.") % row, reverse("repeats"))


class SendMany(BulkAction):
    code = "repeats.send"
    each = Send.code
    label = Send.label
    done = _("Notices chosen to be sent")
    explanation = _("Choose this if these families have not been told, or should be told again.")
    form = ReissueForm
    template = deliveries.ReissueMany.template

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        _send(proofs, answers["reason"])


class AlreadyToldMany(BulkAction):
    code = "repeats.already_told"
    each = AlreadyTold.code
    label = AlreadyTold.label
    done = _("Recorded as already told")
    explanation = _(
        "Choose this if these families got these notices before the restore. Nothing is sent."
    )
    form = ReissueForm

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        _close(proofs, answers["reason"])


class FindMany(BulkAction):
    """Records one finding on many rows that a restore left unknown, as from a provider's log."""

    code = "deliveries.find"
    each = deliveries.Find.code
    label = deliveries.Find.label
    done = _("Findings recorded")
    explanation = _(
        "For notices that were waiting at the backup or fell due after it. The same finding and "
        "evidence are recorded on each. Those that did not arrive can then be reissued."
    )
    form = EvidenceForm

    def check_row(self, proof: Proof, answers: dict[str, Any]) -> None:
        row = cast(AnnotatedDelivery, proof.subject)
        if row.reply not in FORGOTTEN_REPLIES or row.never_went is not None:
            raise Conflict(_("This one needs a finding of its own. Open it to record one."))
        if row.late_state == DeliveryState.DELIVERED and not answers["arrived"]:
            raise Conflict(_("It has a receipt, so it was sent. If it bounced, open it to say so."))

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.find(proofs, arrived=answers["arrived"], evidence=answers["evidence"])


ROW_ACTIONS, BULK_ACTIONS = (Send.code, AlreadyTold.code), (SendMany.code, AlreadyToldMany.code)


def _check_choice(access: AccessContext, row: AnnotatedDelivery, effect: str) -> None:
    if not is_waiting(row):
        raise Conflict(_("It is not waiting for this choice."))
    rules.authorize(access, ACTIONS[effect], row)


def _send(proofs: Sequence[Proof], note: str) -> list[Delivery]:
    return store.reissue(_prove_effects(proofs, deliveries.Reissue.code), reason=note)


def _close(proofs: Sequence[Proof], note: str) -> None:
    with override(settings.LANGUAGE_CODE):
        reason = note or gettext("The family had already been told.")
    store.close(_prove_effects(proofs, deliveries.Close.code), reason=reason)


def _prove_effects(proofs: Sequence[Proof], code: str) -> list[Proof]:
    """Journal each choice, and return the proofs of the ordinary action that carries it out."""
    for proof in proofs:
        proof.record(proof.subject)
    return [proof.transaction.prove(proof.subject, code=code) for proof in proofs]
