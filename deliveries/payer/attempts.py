"""The two transactions of an attempt: one claims the command, and one records the outcome."""

import random
from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from deliveries.payer import queries, store
from deliveries.payer.codes import AttemptOutcome, CommandState
from deliveries.payer.models import SENDING_FIELDS, Attempt, Command
from deliveries.payer.replies import AttemptResult
from deliveries.protocol.wire import Operation
from workbench.authority.actors import SYSTEM
from workbench.authority.hints import Hint
from workbench.authority.models import Gate
from workbench.authority.transaction import authority
from workbench.database import bulk, leases

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.5, 300
# A bind that is still in doubt after this many attempts is settled instead.
BIND_ATTEMPTS = 4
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
