"""Save the classes and authorizations of pending commands. The caller has locked their cases."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from deliveries.payer.codes import IDLE, CommandState, PendingClass
from deliveries.payer.models import CLASS_FIELDS, Admission, Command, PendingCommand
from deliveries.payer.store import move_command
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.database import bulk


def classify(
    commands: Sequence[PendingCommand], finding: PendingClass, *, evidence: str, proof: Proof
) -> None:
    """Give the commands a class, which also ends any authorization that they had."""
    for command in commands:
        proof.require("pending.classify", "pending.classify_many", on=command)
        command.finding, command.named_in = finding, None
    if finding == PendingClass.QUARANTINE:
        _require_none_in_flight(commands)
    _save(commands, "pending.classify", evidence, proof)


def authorize(command: PendingCommand, *, settle: bool, reason: str, proof: Proof) -> None:
    """Let the worker take this one payment to its end, although the workbench is paused."""
    proof.require("pending.settle" if settle else "pending.recover", on=command)
    if settle:
        move_command(command, IDLE, CommandState.CONCLUDED)
    else:
        command.commands.filter(state__in=IDLE).update(state=CommandState.WAITING, due_at=None)
    command.finding, command.named_in = PendingClass.RECOVERY, proof.access.gate.epoch
    _save([command], proof.action.code, reason, proof)


def _require_none_in_flight(commands: Sequence[PendingCommand]) -> None:
    """Lock the commands themselves, because a worker claims them without their case's lock."""
    unfinished = Command.objects.filter(admission__in=commands).exclude(state=CommandState.DONE)
    locked = unfinished.order_by("pk").select_for_update(no_key=True)
    if CommandState.SENDING in locked.values_list("state", flat=True):
        raise Conflict(_("A command is in flight. Try again once its attempt has ended."))


def _save(commands: Sequence[PendingCommand], event: str, reason: str, proof: Proof) -> None:
    """Save the classes, and journal each twice: once for release staff and once for finance."""
    admissions = Admission.objects.select_related("case__owner").in_bulk([c.pk for c in commands])
    for command in commands:
        command.classified_in = proof.access.gate.epoch
        for subject in (command, admissions[command.pk]):
            facts = {"pending_class": command.finding}
            proof.record(subject, event=event, after=facts, reason=reason)
    bulk.update(commands, *CLASS_FIELDS)
