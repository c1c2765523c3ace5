"""Admit payments, and make the changes that people may ask for. The caller has locked the cases."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from uuid import uuid4

from django.utils.translation import gettext as _

from deliveries.payer import codes, queries
from deliveries.payer.codes import IDLE, CommandState, EndReason, PendingClass, Stage
from deliveries.payer.config import Payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import (
    CLASS_FIELDS,
    PROGRESS_FIELDS,
    Admission,
    Command,
    PendingCommand,
)
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.problems import ProblemError
from deliveries.protocol.schemas import Body, CreateHold, validate
from deliveries.protocol.wire import Operation, command_headers
from workbench.authority.actors import SYSTEM
from workbench.authority.hints import Hint
from workbench.authority.models import Case, Gate
from workbench.authority.proofs import Proof, Transaction
from workbench.authority.refusals import Conflict, Stale
from workbench.authority.transaction import authority
from workbench.database import bulk

# Long enough to outlast an evening's outage. A hold that expires costs only a second release.
HOLD_SECONDS = 24 * 60 * 60
RECORD_VERSION = "2"
RECOVER = "command.recover"
# Release staff see no cases, so their pages get no hints about an admission itself.
PENDING_HINT = Hint("pendingcommand")


@dataclass(frozen=True)
class CheckedPayment:
    """A payment that passed its checks, with the proof that a person may release it."""

    proof: Proof
    case: Case
    month: date
    payment: int
    reference: str
    payee: str
    notes: str
    amount: Decimal
    verdict: str


def admit(payments: Sequence[CheckedPayment], payer: Payer) -> list[Admission]:
    """Save an admission for each payment, with the command that asks for its hold."""
    admissions, commands = [], []
    for each in payments:
        each.proof.require_within(payment_hooks().release_action, case=each.case)
        admissions.append(
            Admission(
                case=each.case,
                month=each.month,
                payment=each.payment,
                reference=each.reference,
                payee=each.payee,
                amount=each.amount,
                currency=each.proof.access.policy.agency.currency,
                intent=uuid4(),
                organization=payer.organization,
                admitted_by=each.proof.access.person,
                admitted_at=each.proof.access.now,
            )
        )
    bulk.insert(admissions)
    for each, admission in zip(payments, admissions, strict=True):
        body = _hold_body(each)
        commands.append(build_command(admission, body, payer, each.verdict, proof=each.proof))
        each.proof.record(admission, event="admission.admit", after={"amount": each.amount})
    bulk.insert(commands)
    return admissions


def build_command(
    admission: Admission, body: Body, payer: Payer, verdict: str, *, proof: Proof
) -> Command:
    """Return the unsaved command for the admission's stage, under a new random key."""
    operation, key = codes.STAGE_OPERATIONS[Stage(admission.stage)], str(uuid4())
    intent = str(admission.intent) if operation is Operation.BIND else None
    client, person = payer.client_for(operation), proof.access.actor.person
    identity = CommandIdentity(
        operation=operation,
        organization=admission.organization,
        client=client,
        body=body,
        resource=admission.hold,
        bind_intent=intent,
    )
    return Command(
        admission=admission,
        operation=operation.value,
        payer=payer.audience,
        client=client,
        key=key,
        path=operation.path(admission.hold),
        headers=json.dumps(command_headers(key, bind_intent=intent)),
        body=body.model_dump_json(),
        fingerprint=identity.fingerprint(),
        record_version=RECORD_VERSION,
        actor=person.name if person else "",
        verdict=verdict,
        saved_at=proof.access.now,
    )


def send_now(admission: Admission, *, proof: Proof) -> None:
    """Make the admission's waiting or blocked command due at once."""
    proof.require("admission.retry", on=admission)
    move_command(admission, IDLE, CommandState.WAITING)
    proof.record(admission)


def ask_to_settle(admission: Admission, *, proof: Proof) -> None:
    """Stop waiting for the bind's own answer. The fence stays until the payer has settled it."""
    proof.require("admission.settle", on=admission)
    move_command(admission, IDLE, CommandState.CONCLUDED)
    proof.record(admission)


def close(
    admission: Admission, paid: bool, other_amount: Decimal | None, *, reason: str, proof: Proof
) -> None:
    """End a blocked admission that has no fence, and so has no command that could ever pay."""
    proof.require("admission.close", on=admission)
    move_command(admission, (CommandState.BLOCKED,), CommandState.DONE)
    if paid:
        payment_hooks().fence([admission], proof=proof)
        payment_hooks().settle([admission], paid=True, proof=proof)
    admission.stage = Stage.PAID if paid else Stage.UNPAID
    admission.why, admission.ended_at = EndReason.CLOSED, proof.access.now
    bulk.update([admission], *PROGRESS_FIELDS)
    payment_hooks().unblocked([(admission.case_id, admission.month)])
    proof.record(admission, after={"admission_stage": admission.stage}, reason=reason)
    if other_amount:  # Another hold paid this under the same reference.
        payment_hooks().count_as_paid(
            admission.case,
            admission.month,
            amount=other_amount,
            payee="",
            payee_id=admission.payee,
            origin=f"payer:{admission.pk}",
            proof=proof,
        )


def lift_denials(*, proof: Proof) -> None:
    """Send again the commands that the payer denied, which lets all the others go too."""
    proof.require("command.resume")
    queries.denials().update(state=CommandState.WAITING, due_at=None)
    proof.record(None)
    proof.transaction.journal.hints.add(Hint("admission"))


def move_command(
    admission: Admission, sources: Sequence[CommandState], target: CommandState
) -> None:
    """Change the state of the admission's command, or refuse if it is not in one of `sources`."""
    # A worker claims a command without its case's lock, so the state is judged as it is written.
    if not admission.commands.filter(state__in=sources).update(state=target, due_at=None):
        raise Stale(_("This transfer is being sent right now. Look again in a moment."))


def _hold_body(payment: CheckedPayment) -> CreateHold:
    body = {
        "reference": payment.reference,
        "payee": payment.payee,
        "amount": f"{payment.amount:f}",
        "currency": payment.proof.access.policy.agency.currency,
        "notes": payment.notes or None,
        "ttl_seconds": HOLD_SECONDS,
    }
    try:
        return validate(CreateHold, body)
    except ProblemError as refused:
        raise Conflict(
            _("The payer could not take %(reference)s: %(fault)s")
            % {"reference": payment.reference, "fault": refused}
        ) from None


@contextmanager
def worker_transaction(code: str, gate: Gate) -> Iterator[Transaction]:
    """Open the authority transaction for work that the worker found under this gate.

    The gate may have changed since, so check `queries.sendable` again inside it.
    """
    with authority(RECOVER if gate.paused else code, actor=SYSTEM) as current:
        if gate.paused:
            current.journal.hints.add(PENDING_HINT)
        yield current


def classify(
    commands: Sequence[PendingCommand], finding: PendingClass, *, evidence: str, proof: Proof
) -> None:
    """Give the commands a class, which also ends any authorization that they had."""
    for command in commands:
        proof.require("pending.classify", "pending.classify_many", on=command)
        command.finding, command.named_in = finding, None
    if finding == PendingClass.QUARANTINE:
        # A worker claims a command without its case's lock, so the commands themselves are locked.
        unfinished = Command.objects.filter(admission__in=commands).exclude(state=CommandState.DONE)
        locked = unfinished.order_by("pk").select_for_update(no_key=True)
        if CommandState.SENDING in locked.values_list("state", flat=True):
            raise Conflict(_("A transfer is being sent right now. Try again in a moment."))
    _save_classes(commands, "pending.classify", evidence, proof)


def authorize(command: PendingCommand, *, settle: bool, reason: str, proof: Proof) -> None:
    """Let the worker take this one payment to its end, although the workbench is paused."""
    proof.require("pending.settle" if settle else "pending.recover", on=command)
    if settle:
        move_command(command, IDLE, CommandState.CONCLUDED)
    else:
        command.commands.filter(state__in=IDLE).update(state=CommandState.WAITING, due_at=None)
    command.finding, command.named_in = PendingClass.RECOVERY, proof.access.gate.epoch
    _save_classes([command], proof.action.code, reason, proof)


def _save_classes(
    commands: Sequence[PendingCommand], event: str, reason: str, proof: Proof
) -> None:
    """Save the classes, and journal each twice: once for release staff and once for finance."""
    admissions = Admission.objects.select_related("case__owner").in_bulk([c.pk for c in commands])
    for command in commands:
        command.classified_in = proof.access.gate.epoch
        for subject in (command, admissions[command.pk]):
            facts = {"pending_class": command.finding}
            proof.record(subject, event=event, after=facts, reason=reason)
    bulk.update(commands, *CLASS_FIELDS)
