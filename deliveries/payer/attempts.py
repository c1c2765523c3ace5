"""An attempt to send a command: claim it, interpret the payer's reply, and record the outcome."""

import random
from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_noop
from pydantic import ValidationError

from deliveries.payer import queries, store
from deliveries.payer.codes import AttemptOutcome, CommandState
from deliveries.payer.models import SENDING_FIELDS, Admission, Attempt, Command
from deliveries.protocol.problems import FINAL_PROBLEMS, ProblemKind
from deliveries.protocol.schemas import Evidence, Hold, HoldState, Settlement
from deliveries.protocol.wire import REPLAY_HEADER, Operation
from deliveries.transports.http import Reply
from workbench.authority.actors import SYSTEM
from workbench.authority.hints import Hint
from workbench.authority.models import Gate
from workbench.authority.transaction import authority
from workbench.database import bulk, leases

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.5, 300
# A bind that is still in doubt after this many attempts is settled instead.
BIND_ATTEMPTS = 4
# A mistaken header must not strand a fenced payment.
LONGEST_RETRY_AFTER_SECONDS = 60 * 60

SCHEMAS: dict[str, type[Hold | Settlement]] = {
    Operation.CREATE: Hold,
    Operation.RELEASE: Hold,
    Operation.BIND: Evidence,
    Operation.SETTLE: Settlement,
}


class AttemptResult(NamedTuple):
    outcome: AttemptOutcome
    reply: str
    status: int | None = None
    is_replay: bool = False
    retry_after: float = 0

    @property
    def should_retry(self) -> bool:
        return self.outcome in (AttemptOutcome.UNAVAILABLE, AttemptOutcome.AMBIGUOUS)


WORKER_LOST = AttemptResult(
    AttemptOutcome.AMBIGUOUS,
    gettext_noop("Its worker stopped, or ran out of time, before it heard back."),
)

DUE = Command.objects.filter(Q(due_at=None) | Q(due_at__lte=Now()), state=CommandState.WAITING)
IN_FLIGHT = Command.objects.filter(state=CommandState.SENDING)

# A command's id, and the number of the attempt.
AttemptId = tuple[int, int]


def backoff(tries: int, longest: float = LONGEST_WAIT_SECONDS) -> float:
    """Return the seconds to wait after this many failed tries."""
    return float(min(FIRST_WAIT_SECONDS * 2 ** min(tries - 1, 20), longest))


def claim(limit: int, *, lease: timedelta) -> list[Command]:
    """Lease up to `limit` commands that are due, and start an attempt at each.

    The oldest admission goes first, so that few fences are up at any time.
    """
    if not DUE.exists():
        return []
    gate = Gate.objects.get()
    # Nobody can lift a denial during a pause, so it does not hold back what was authorized.
    if not queries.sendable(DUE, gate).exists() or (not gate.paused and queries.denials().exists()):
        return []
    with store.worker_transaction("command.claim", gate) as current:
        access = current.prove().access
        now, due = access.now, queries.sendable(DUE, access.gate)
        locked = due.order_by("admission_id").select_for_update(no_key=True, skip_locked=True)
        ids = list(locked.values_list("pk", flat=True)[:limit])
        # Check again, since a quarantine may have committed while they were being locked.
        commands = list(due.filter(pk__in=ids).select_related("admission"))
        lease_ends_at = leases.ends_at(lease)
        for command in commands:
            command.state, command.lease_ends_at = CommandState.SENDING, lease_ends_at
            command.tries += 1
        bulk.update(commands, "state", "lease_ends_at", "tries")
        bulk.insert([Attempt(command=each, number=each.tries, started_at=now) for each in commands])
    return commands


def finish(results: Mapping[AttemptId, AttemptResult]) -> None:
    """Record how attempts ended.

    A result that arrives after its lease was taken over is dropped, since a replay will bring it.
    """
    with authority("command.finish", actor=SYSTEM) as current:
        locked = IN_FLIGHT.filter(pk__in=[pk for pk, _number in results]).order_by("pk")
        ids = list(locked.select_for_update(no_key=True).values_list("pk", flat=True))
        proof, database_now = current.prove(), leases.ends_at(timedelta())
        if proof.access.gate.paused:
            current.journal.hints.add(store.PENDING_HINT)
        open_attempts = Attempt.objects.filter(command__in=ids, ended_at=None)
        attempts = [
            attempt
            for attempt in open_attempts.select_related("command__admission__case__owner")
            if (attempt.command_id, attempt.number) in results
        ]
        for attempt in attempts:
            command, result = attempt.command, results[attempt.command_id, attempt.number]
            for row in (attempt, command):
                row.outcome, row.status, row.reply = result.outcome, result.status, result.reply
            attempt.ended_at, attempt.is_replay = proof.access.now, result.is_replay
            command.state, command.lease_ends_at = _state_after(command, result), None
            wait = max(backoff(command.tries) * random.uniform(0.5, 1), result.retry_after)
            command.due_at = database_now + timedelta(seconds=wait) if result.should_retry else None
            if command.state == CommandState.BLOCKED:
                facts = {"attempt_outcome": result.outcome}
                proof.record(command.admission, event="admission.block", after=facts)
            elif result.should_retry and (admission := command.admission):
                current.journal.hints.add(Hint.about("admission", admission.pk, admission.place))
        bulk.update(attempts, "ended_at", "outcome", "status", "reply", "is_replay")
        bulk.update([attempt.command for attempt in attempts], *SENDING_FIELDS)


def end_expired_leases() -> None:
    """End as ambiguous the attempts whose worker never reported back."""
    if expired := list(IN_FLIGHT.filter(leases.LAPSED).values_list("pk", "tries")):
        finish(dict.fromkeys(expired, WORKER_LOST))


def _state_after(command: Command, result: AttemptResult) -> CommandState:
    if result.should_retry:
        is_out_of_tries = command.operation == Operation.BIND and command.tries >= BIND_ATTEMPTS
        in_doubt = result.outcome == AttemptOutcome.AMBIGUOUS
        return CommandState.CONCLUDED if is_out_of_tries and in_doubt else CommandState.WAITING
    if command.admission_id is None:
        return CommandState.DONE
    if result.outcome in (AttemptOutcome.DENIED, AttemptOutcome.CONFLICT):
        return CommandState.BLOCKED
    return CommandState.CONCLUDED


def read_reply(command: Command, reply: Reply) -> AttemptResult:
    """Return what a reply shows about the command, and the text of it that is safe to store."""
    kind = ProblemKind.of(reply.body)
    if reply.status // 100 != 2:
        # An error's own body is not kept: a gateway's page can echo the request's credential.
        text = f"{kind.slug}: {kind.title}" if kind else str(reply)
        outcome = _failure_outcome(command, reply.status, kind)
    elif command.admission is None:
        outcome = AttemptOutcome.ACCEPTED
        text = reply.body.decode(errors="replace").replace("\0", "")
    else:
        outcome, text = _read_success(command.operation, command.admission, reply.body)
    is_replay = reply.headers.get(REPLAY_HEADER) == "true"
    wait = min(reply.retry_after, LONGEST_RETRY_AFTER_SECONDS)
    return AttemptResult(outcome, text, reply.status, is_replay, wait)


def _failure_outcome(command: Command, status: int, kind: ProblemKind | None) -> AttemptOutcome:
    if status in (401, 403) or kind is ProblemKind.NOT_FOUND:
        return AttemptOutcome.DENIED
    if kind is None and status >= 500:
        return AttemptOutcome.AMBIGUOUS
    if kind is None and status not in (400, 409, 422):
        return AttemptOutcome.UNAVAILABLE
    if kind in (ProblemKind.IN_PROGRESS, ProblemKind.SERVER_ERROR):
        return AttemptOutcome.AMBIGUOUS
    if kind in (ProblemKind.RATE_LIMITED, ProblemKind.PAUSED, ProblemKind.UNAVAILABLE):
        return AttemptOutcome.UNAVAILABLE
    if kind in FINAL_PROBLEMS and command.operation == Operation.BIND:
        return AttemptOutcome.REFUSED
    return AttemptOutcome.CONFLICT


def _read_success(operation: str, admission: Admission, body: bytes) -> tuple[AttemptOutcome, str]:
    """Accept a successful reply only if it matches exactly what was asked."""
    try:
        reply = SCHEMAS[operation].model_validate_json(body)
        matches = _matches(operation, admission, reply)
    except (ValidationError, ArithmeticError):
        return AttemptOutcome.AMBIGUOUS, gettext_noop("The reply could not be read.")
    outcome = AttemptOutcome.ACCEPTED if matches else AttemptOutcome.CONFLICT
    return outcome, reply.model_dump_json()


def _matches(operation: str, admission: Admission, reply: Hold | Settlement) -> bool:
    intent = str(admission.intent)
    if isinstance(reply, Settlement):
        if (reply.hold_id, reply.intent) != (admission.hold, intent):
            return False
        if reply.outcome == "noncommit":
            return True
        return reply.evidence is not None and _matches(Operation.BIND, admission, reply.evidence)
    fields = ("organization", "reference", "payee", "currency")
    differs = any(getattr(reply, name) != getattr(admission, name) for name in fields)
    if differs or Decimal(reply.amount) != admission.amount:
        return False
    if operation == Operation.CREATE:
        return reply.state == HoldState.LIVE
    if reply.id != admission.hold:
        return False
    if isinstance(reply, Evidence):
        return (reply.state, reply.bind_intent) == (HoldState.BOUND, intent)
    return reply.state in (HoldState.RELEASED, HoldState.EXPIRED)
