"""What the hold API asks about the keys and references that the legacy system served."""

import re

from deliveries.clients.authentication import Caller
from deliveries.legacy_commands.codes import PROVEN, Direction, LegacyClass
from deliveries.legacy_commands.json_text import are_equal
from deliveries.legacy_commands.models import OlderCommand
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.database import prepared

# Every new command runs this, and as a queryset it would add a third to the command's CPU time.
_SERVED_BY_KEY_OR_REFERENCE = f"""
    SELECT client_id, idempotency_key, reference, finding,
        (SELECT organization_id FROM holds_client WHERE id = client_id)
    FROM older_oldercommand
    WHERE direction = '{Direction.SERVED}' AND (idempotency_key = %s OR reference = %s)
"""


def imported_receipt(caller: Caller, key: str, path: str, body: bytes) -> tuple[int, str] | None:
    """Return the status and body with which the legacy system answered this request, if known."""
    command = OlderCommand.objects.filter(
        direction=Direction.SERVED, client=caller.client_id, idempotency_key=key, finding__in=PROVEN
    ).first()
    if command is None:
        return None
    same_path = _without_version(path) == _without_version(command.path or Operation.CREATE.path())
    if not (same_path and are_equal(body.decode(errors="surrogateescape"), command.body)):
        raise ProblemError(ProblemKind.IDENTITY_CONFLICT)
    return (command.receipt_status, command.receipt_body) if command.receipt_status else None


def conflict_with(caller: Caller, key: str, reference: str | None) -> ProblemKind | None:
    """Return the problem with a new command that might repeat a legacy one, or None."""
    problem = None
    rows = prepared.run(_SERVED_BY_KEY_OR_REFERENCE, [key, reference])
    for client_id, used_key, used_reference, finding, organization_id in rows:
        if (client_id, used_key) == (caller.client_id, key):
            return ProblemKind.IDENTITY_CONFLICT
        # Until its caller is mapped to a client, a legacy command might be any organization's.
        may_be_theirs = organization_id in (None, caller.organization_id)
        if may_be_theirs and used_reference == reference and finding != LegacyClass.NOT_DONE:
            problem = ProblemKind.REFERENCE_TAKEN
    return problem


def _without_version(path: str) -> str:
    return re.sub(r"^/api/v\d+", "", path).rstrip("/")
