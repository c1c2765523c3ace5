"""An attempt's two transactions: one before the call, and one for its outcome."""

import random
from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from deliveries.payer import permits, queries
from deliveries.payer.codes import AttemptOutcome, CommandState
from deliveries.payer.models import SENDING, Attempt, Command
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
Try = tuple[int, int]


def backoff(tries: int, longest: float = LONGEST_WAIT_SECONDS) -> float:
    return float(min(FIRST_WAIT_SECONDS * 2 ** min(tries - 1, 20), longest))


def claim(most: int, *, lease: timedelta) -> list[Command]:
    """The oldest admission goes first, so that few fences are up at any time."""
    if not DUE.exists():
        return []
    gate = Gate.objects.get()
    # Nobody can lift a denial during a pause, so it does not hold back what was named.
    if not permits.allowed(DUE, gate).exists() or (not gate.paused and queries.denials().exists()):
        return []
    with permits.service("command.claim", gate) as current:
        access = current.prove().access
        now, due = access.now, permits.allowed(DUE, access.gate)
        locked = due.order_by("admission_id").select_for_update(no_key=True, skip_locked=True)
        ids = list(locked.values_list("pk", flat=True)[:most])
        # Asked again, since a quarantine may have committed while they were being locked.
        commands = list(due.filter(pk__in=ids).select_related("admission"))
        lease_ends_at = leases.ends_at(lease)
        for command in commands:
            command.state, command.lease_ends_at = CommandState.SENDING, lease_ends_at
            command.tries += 1
        bulk.update(commands, "state", "lease_ends_at", "tries")
        bulk.insert([Attempt(command=each, number=each.tries, started_at=now) for each in commands])
    return commands


def finish(answers: Mapping[Try, AttemptResult]) -> None:
    """An answer that comes after its lease was taken over is dropped: the replay will bring it."""
    with authority("command.finish", actor=SYSTEM) as current:
        locked = IN_FLIGHT.filter(pk__in=[pk for pk, _number in answers]).order_by("pk")
        ids = list(locked.select_for_update(no_key=True).values_list("pk", flat=True))
        proof, clock = current.prove(), leases.ends_at(timedelta())
        if proof.access.gate.paused:
            current.journal.hints.add(permits.NEWS)
        open_attempts = Attempt.objects.filter(command__in=ids, ended_at=None)
        attempts = [
            attempt
            for attempt in open_attempts.select_related("command__admission__case__owner")
            if (attempt.command_id, attempt.number) in answers
        ]
        for attempt in attempts:
            command, answer = attempt.command, answers[attempt.command_id, attempt.number]
            for row in (attempt, command):
                row.outcome, row.status, row.reply = answer.outcome, answer.status, answer.reply
            attempt.ended_at, attempt.is_replay = proof.access.now, answer.is_replay
            command.state, command.lease_ends_at = _state_after(command, answer), None
            wait = max(backoff(command.tries) * random.uniform(0.5, 1), answer.retry_after)
            command.due_at = clock + timedelta(seconds=wait) if answer.is_open else None
            if command.state == CommandState.BLOCKED:
                facts = {"attempt_outcome": answer.outcome}
                proof.record(command.admission, event="admission.block", after=facts)
            elif answer.is_open and (admission := command.admission):
                current.journal.hints.add(Hint.about("admission", admission.pk, admission.place))
        bulk.update(attempts, "ended_at", "outcome", "status", "reply", "is_replay")
        bulk.update([attempt.command for attempt in attempts], *SENDING)


def end_expired_leases() -> None:
    if lapsed := list(IN_FLIGHT.filter(leases.LAPSED).values_list("pk", "tries")):
        finish(dict.fromkeys(lapsed, WORKER_LOST))


def _state_after(command: Command, answer: AttemptResult) -> CommandState:
    if answer.is_open:
        is_spent = command.operation == Operation.BIND and command.tries >= BIND_ATTEMPTS
        in_doubt = answer.outcome == AttemptOutcome.AMBIGUOUS
        return CommandState.CONCLUDED if is_spent and in_doubt else CommandState.WAITING
    if command.admission_id is None:
        return CommandState.DONE
    if answer.outcome in (AttemptOutcome.DENIED, AttemptOutcome.CONFLICT):
        return CommandState.BLOCKED
    return CommandState.CONCLUDED
