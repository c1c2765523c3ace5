"""Interpret a payer's reply. A success counts only if it matches exactly what was asked."""

from decimal import Decimal
from typing import NamedTuple

from django.utils.translation import gettext_noop
from pydantic import ValidationError

from deliveries.payer.codes import AttemptOutcome
from deliveries.payer.models import Admission, Command
from deliveries.protocol.problems import FINAL_PROBLEMS, RETRYABLE_PROBLEMS, ProblemKind
from deliveries.protocol.schemas import Evidence, Hold, HoldState, Settlement
from deliveries.protocol.wire import REPLAY_HEADER, Operation
from deliveries.transports.http import Reply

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


def read(command: Command, reply: Reply) -> AttemptResult:
    """Return what a reply shows about the command, and the text of it that is safe to store."""
    kind = ProblemKind.of(reply.body)
    if reply.status // 100 != 2:
        # An error's own body is not kept: a gateway's page can echo the request's credential.
        text = f"{kind.slug}: {kind.title}" if kind else str(reply)
        outcome = _failure_outcome(command, reply.status, kind)
    elif command.admission is None:
        outcome, text = (
            AttemptOutcome.ACCEPTED,
            reply.body.decode(errors="replace").replace("\0", ""),
        )
    else:
        outcome, text = _read_success(command.operation, command.admission, reply.body)
    is_replay = reply.headers.get(REPLAY_HEADER) == "true"
    wait = min(reply.retry_after, LONGEST_RETRY_AFTER_SECONDS)
    return AttemptResult(outcome, text, reply.status, is_replay, wait)


def _failure_outcome(command: Command, status: int, kind: ProblemKind | None) -> AttemptOutcome:
    if status in (401, 403) or kind is ProblemKind.NOT_FOUND:
        return AttemptOutcome.DENIED
    if kind in (ProblemKind.IN_PROGRESS, ProblemKind.SERVER_ERROR) or (
        kind is None and status >= 500
    ):
        return AttemptOutcome.AMBIGUOUS
    if kind in RETRYABLE_PROBLEMS or (kind is None and status not in (400, 409, 422)):
        return AttemptOutcome.UNAVAILABLE
    if kind in FINAL_PROBLEMS and command.operation == Operation.BIND:
        return AttemptOutcome.REFUSED
    return AttemptOutcome.CONFLICT


def _read_success(operation: str, admission: Admission, body: bytes) -> tuple[AttemptOutcome, str]:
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
