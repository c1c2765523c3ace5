"""A supervisor's actions on one delivery, or on those ticked in the list."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.attention import rules, store
from deliveries.attention.forms import FindingForm, ReissueForm
from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import DeliveryState, Obstacle
from deliveries.contacts import blocks
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import lock_with_others
from workbench.authority.access import AccessContext
from workbench.authority.actions import BulkAction, FormAction, Outcome
from workbench.authority.models import Case, Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.people.forms import ReasonForm


class DeliveryAction(FormAction[AnnotatedDelivery]):
    subject = AnnotatedDelivery
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    template = "attention/row_action.html"


class Find(DeliveryAction):
    code = "delivery.find"
    label = _("Record a finding")
    done = _("Finding recorded")
    form = FindingForm

    def lock(self, subject_id: int) -> None:
        row = AnnotatedDelivery.objects.filter(pk=subject_id)
        Case.lock(row.values("case"))
        lock_with_others(Recipient.objects.filter(pk__in=row.values("recipient")))
        super().lock(subject_id)

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        rules.check_finding(row)

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        store.find([proof], arrived=answers["arrived"], evidence=answers["evidence"])
        message = gettext("The finding on %s is recorded.") % row
        later = AnnotatedDelivery.load(proof.access, row.newest_issue())
        if answers["arrived"] and later.state == DeliveryState.PREPARED:
            stop = proof.transaction.prove(later, code=Stop.code)
            store.stop([stop], reason=answers["evidence"], why=Obstacle.ARRIVED)
            message = gettext("The finding on %s is recorded, and its reissue is stopped.") % row
        if answers["arrived"]:
            blocks.retract_failure(row, proof=proof)
        elif answers["bad_address"]:
            blocks.record_failure(row, proof=proof)
            unused = gettext("Nothing more goes to that address until it is changed or confirmed.")
            message = f"{message} {unused}"
        return Outcome(message, row.get_absolute_url())


class Reissue(DeliveryAction):
    code = "delivery.reissue"
    label = _("Reissue")
    done = _("Reissued")
    explanation = _("These words go out as a new row of the ledger, on your authority.")
    form = ReissueForm
    notifies = True

    def shown(self, row: AnnotatedDelivery) -> Iterable[Subject]:
        return (row, row.recipient) if row.recipient else (row,)

    def text_shown(self, access: AccessContext, row: AnnotatedDelivery) -> str:
        again = rules.as_reissued(row, access)
        return f"{again.channel}\n{again.address}\n{again.subject}\n{again.body}"

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        rules.check_reissue(row, access)

    def context(self, access: AccessContext, row: AnnotatedDelivery) -> dict[str, Any]:
        again = rules.as_reissued(row, access)
        return {"destination": rules.destination(again), "text": again}

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        (successor,) = store.reissue([proof], reason=answers["reason"])
        return Outcome(gettext("%s is reissued.") % row, successor.get_absolute_url())


class Close(DeliveryAction):
    code = "delivery.close"
    label = _("Close")
    done = _("Closed as needing nothing more")
    explanation = _("Closing sends nothing. It takes a row off Needs attention, with your reason.")
    form = ReasonForm

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        rules.check_closure(row)

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        store.close([proof], reason=answers["reason"])
        return Outcome(gettext("%s is closed.") % row, reverse("deliveries") + "?tab=attention")


class Stop(DeliveryAction):
    code = "delivery.stop"
    label = _("Do not send")
    done = _("Stopped before it was sent")
    explanation = _("A stopped row is cancelled and closed. It can be reissued later.")
    form = ReasonForm
    notifies = is_dangerous = True

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        if row.state != DeliveryState.PREPARED:
            raise Conflict(_("It is no longer waiting to be sent."))

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        store.stop([proof], reason=answers["reason"])
        return Outcome(gettext("%s will not be sent.") % row, row.get_absolute_url())


class ReissueMany(BulkAction):
    code = "deliveries.reissue"
    each = Reissue.code
    label = _("Reissue")
    done = _("Rows reissued")
    explanation = Reissue.explanation
    form = ReissueForm
    template = "attention/reissue_many.html"

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.reissue(proofs, reason=answers["reason"])


class CloseMany(BulkAction):
    code = "deliveries.close"
    each = Close.code
    label = Close.label
    done = _("Rows closed")
    explanation = Close.explanation
    form = ReasonForm

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.close(proofs, reason=answers["reason"])


class StopMany(BulkAction):
    code = "deliveries.stop"
    each = Stop.code
    label = Stop.label
    done = _("Rows stopped")
    explanation = Stop.explanation
    form = ReasonForm
    is_dangerous = True

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.stop(proofs, reason=answers["reason"])
