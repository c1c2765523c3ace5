"""A supervisor's actions on one delivery, or on those ticked in the list."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext, override
from django.utils.translation import gettext_lazy as _

from deliveries.attention import store
from deliveries.attention.forms import EvidenceForm, FindingForm, ReissueForm
from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import OBSOLETE, ChannelName, DeliveryState, Obstacle
from deliveries.contacts.store import record_failure, retract_failure
from deliveries.ledger import queries, send_checks
from deliveries.ledger.models import Delivery
from deliveries.ledger.repeats import FORGOTTEN_REPLIES
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import lock_with_others
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.forms import BulkAction, FormAction, Outcome
from workbench.authority.models import Case, Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.rules import authorize
from workbench.authority.scope import Grant
from workbench.people.forms import ReasonForm


class DeliveryAction(FormAction[AnnotatedDelivery]):
    subject = AnnotatedDelivery
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    template = "attention/row_action.html"


class Find(DeliveryAction):
    code = "delivery.find"
    label = _("Record whether it arrived")
    done = _("Follow-up recorded")
    form = FindingForm

    def lock(self, subject_id: int) -> None:
        row = AnnotatedDelivery.objects.filter(pk=subject_id)
        Case.lock(row.values("case"))
        lock_with_others(Recipient.objects.filter(pk__in=row.values("recipient")))
        super().lock(subject_id)

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        if row.state in queries.NOT_SENT:
            raise Conflict(_("It was never sent, so it cannot have arrived."))
        if row.state not in queries.MAY_HAVE_GONE:
            raise Conflict(_("It has not been sent yet."))

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        store.find([proof], arrived=answers["arrived"], evidence=answers["evidence"])
        message = gettext("Your answer is recorded for %s.") % row
        later = AnnotatedDelivery.load(proof.access, row.newest_issue())
        if answers["arrived"] and later.state == DeliveryState.PREPARED:
            stop = proof.transaction.prove(later, code=Stop.code)
            store.stop([stop], reason=answers["evidence"], why=Obstacle.ARRIVED)
            message = (
                gettext("Your answer is recorded for %s, and the second copy is stopped.") % row
            )
        if answers["arrived"]:
            retract_failure(row, proof=proof)
        elif answers["bad_address"]:
            record_failure(row, proof=proof)
            unused = gettext("Nothing more goes to that address until it is changed or confirmed.")
            message = f"{message} {unused}"
        return Outcome(message, row.get_absolute_url())


class Reissue(DeliveryAction):
    code = "delivery.reissue"
    label = _("Send again")
    done = _("Sent again")
    explanation = _("A new copy goes out, and the history shows that you sent it.")
    form = ReissueForm
    notifies = True

    def pinned_records(self, row: AnnotatedDelivery) -> Iterable[Subject]:
        return (row, row.recipient) if row.recipient else (row,)

    def pinned_text(self, access: AccessContext, row: AnnotatedDelivery) -> str:
        again = send_checks.as_reissued(row, access)
        return f"{again.channel}\n{again.address}\n{again.subject}\n{again.body}"

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        if row.state == DeliveryState.LEGACY_UNKNOWN:
            raise Conflict(
                _(
                    "This record from the old system has no text. Open the notice that it stopped, "
                    "and send that again."
                )
            )
        _check_not_gone(row)
        if row.state == DeliveryState.UNKNOWN and not row.never_went:
            raise Conflict(_("It may have arrived. First find out, and record that it did not."))
        if row.late_state == DeliveryState.DELIVERED:
            raise Conflict(_("The delivery service replied late that it took it, so it was sent."))
        earlier = [issue.pk for _row, issue, _successor in queries.earlier_issues([row])]
        if Delivery.objects.filter(
            queries.arrived() | queries.LATE_RECEIPT, pk__in=earlier
        ).exists():
            raise Conflict(_("An earlier copy is now known to have arrived."))
        if why := _obstacle_now(row, access):
            raise Conflict(_("It cannot be sent: %s.") % Obstacle(why).label)
        if row.channel == ChannelName.WEBHOOK and (
            row.address not in settings.WEBHOOKS
            or queries.disabled_endpoints().filter(name=row.address)
        ):
            raise Conflict(_("The connection to this partner is disabled, or is no longer set up."))

    def context(self, access: AccessContext, row: AnnotatedDelivery) -> dict[str, Any]:
        return {"text": send_checks.as_reissued(row, access)}

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        (successor,) = store.reissue([proof], reason=answers["reason"])
        return Outcome(gettext("“%s” will be sent again.") % row, successor.get_absolute_url())


class Close(DeliveryAction):
    code = "delivery.close"
    label = _("Close")
    done = _("Notice closed")
    explanation = _(
        "Closing sends nothing. It takes the notice off Needs attention, and keeps your reason."
    )
    form = ReasonForm

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        if row.state == DeliveryState.LEGACY_UNKNOWN:
            raise Conflict(_("A record from the old system does not need attention."))
        _check_not_gone(row)
        if row.is_closed:
            raise Conflict(_("It is already closed."))

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        store.close([proof], reason=answers["reason"])
        return Outcome(gettext("%s is closed.") % row, reverse("deliveries") + "?tab=attention")


class Stop(DeliveryAction):
    code = "delivery.stop"
    label = _("Do not send")
    done = _("Notice stopped")
    explanation = _("The notice is canceled and closed. You can still send it again later.")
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
    label = _("Send again")
    done = _("Notices sent again")
    explanation = Reissue.explanation
    form = ReissueForm
    template = "attention/reissue_many.html"

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.reissue(proofs, reason=answers["reason"])


class CloseMany(BulkAction):
    code = "deliveries.close"
    each = Close.code
    label = Close.label
    done = _("Notices closed")
    explanation = Close.explanation
    form = ReasonForm

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.close(proofs, reason=answers["reason"])


class StopMany(BulkAction):
    code = "deliveries.stop"
    each = Stop.code
    label = Stop.label
    done = _("Notices stopped")
    explanation = Stop.explanation
    form = ReasonForm
    is_dangerous = True

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.stop(proofs, reason=answers["reason"])


class Send(Reissue):
    code = "repeat.send"
    label = _("Send")
    done = _("Possible repeat approved for sending")
    explanation = _("Choose this if the family has not been told, or should be told again.")
    template = "attention/repeat.html"

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        _check_choice(access, row, Reissue.code)

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        (successor,) = _send([proof], answers["reason"])
        return Outcome(gettext("%s will be sent.") % row, successor.get_absolute_url())


class AlreadyTold(DeliveryAction):
    code = "repeat.already_told"
    label = _("Already told")
    done = _("Recorded as already told")
    explanation = _("Choose this if the family got it before the restore. Nothing is sent.")
    template = Send.template
    form = ReissueForm

    def check(self, access: AccessContext, row: AnnotatedDelivery, grant: Grant | None) -> None:
        _check_choice(access, row, Close.code)

    def run(self, proof: Proof, row: AnnotatedDelivery, answers: dict[str, Any]) -> Outcome:
        _close([proof], answers["reason"])
        return Outcome(gettext("%s will not be sent.") % row, reverse("repeats"))


class SendMany(BulkAction):
    code = "repeats.send"
    each = Send.code
    label = Send.label
    done = _("Possible repeats approved for sending")
    explanation = _("Choose this if these families have not been told, or should be told again.")
    form = ReissueForm
    template = ReissueMany.template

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
    each = Find.code
    label = Find.label
    done = _("Follow-ups recorded")
    explanation = _(
        "Use this for notices that may have been sent between a backup and its restore. Each gets "
        "the same answer. You can then send again those that did not arrive."
    )
    form = EvidenceForm

    def check_row(self, proof: Proof, answers: dict[str, Any]) -> None:
        row = cast(AnnotatedDelivery, proof.subject)
        if row.reply not in FORGOTTEN_REPLIES or row.never_went is not None:
            raise Conflict(
                _("This one needs its own answer. Open it, and record whether it arrived.")
            )
        if row.late_state == DeliveryState.DELIVERED and not answers["arrived"]:
            raise Conflict(_("The delivery service took it. If it bounced, open it to say so."))

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.find(proofs, arrived=answers["arrived"], evidence=answers["evidence"])


def _check_not_gone(row: AnnotatedDelivery) -> None:
    if row.reissued_as:
        raise Conflict(_("It has already been sent again."))
    if row.state in (DeliveryState.PREPARED, DeliveryState.SENDING):
        raise Conflict(_("It is still on its way."))
    if row.never_went is False:
        raise Conflict(_("Staff recorded that it arrived."))
    if row.state in queries.RECEIPTED and not row.never_went:
        raise Conflict(_("It was sent. If it did not arrive, record that first."))


def _obstacle_now(row: AnnotatedDelivery, access: AccessContext) -> str:
    """Return the obstacle that a reissue would meet, or a blank."""
    if row.obstacle in OBSOLETE:
        return row.obstacle
    again = send_checks.as_reissued(row, access)
    # After a merge, an older claim stays with the record that the row was first addressed to.
    claimed = send_checks.older_claim_obstacles([row]) if again.recipient != row.recipient else {}
    if why := (claimed | send_checks.obstacles([again], access)).get(row.pk):
        return why
    return send_checks.length_obstacle(again, again.channel)


def _check_choice(access: AccessContext, row: AnnotatedDelivery, effect: str) -> None:
    if not row.may_repeat:
        raise Conflict(_("It is not waiting for this choice."))
    authorize(access, ACTIONS[effect], row)


def _send(proofs: Sequence[Proof], note: str) -> list[Delivery]:
    return store.reissue(_prove_effects(proofs, Reissue.code), reason=note)


def _close(proofs: Sequence[Proof], note: str) -> None:
    with override(settings.LANGUAGE_CODE):
        reason = note or gettext("The family had already been told.")
    store.close(_prove_effects(proofs, Close.code), reason=reason)


def _prove_effects(proofs: Sequence[Proof], code: str) -> list[Proof]:
    """Journal each choice, and return the proofs of the ordinary action that carries it out."""
    for proof in proofs:
        proof.record(proof.subject)
    return [proof.transaction.prove(proof.subject, code=code) for proof in proofs]
