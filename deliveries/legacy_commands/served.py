"""What the hold API says about keys and references that the older system served."""

import re

from django.db.models import Q

from deliveries.hold_api.models import Client
from deliveries.legacy_commands.codes import PROVEN, Direction, LegacyClass
from deliveries.legacy_commands.json_text import are_equal
from deliveries.legacy_commands.models import OlderCommand
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.database import prepared

SERVED = OlderCommand.objects.filter(direction=Direction.SERVED)
NAMESAKES = "SELECT id FROM older_oldercommand WHERE idempotency_key = %s OR reference = %s LIMIT 1"


def imported_receipt(client: Client, key: str, path: str, body: bytes) -> tuple[int, str] | None:
    command = SERVED.filter(client=client, idempotency_key=key, finding__in=PROVEN).first()
    if command is None:
        return None
    same_path = _operation(path) == _operation(command.path or Operation.CREATE.path())
    if not (same_path and are_equal(body.decode(errors="surrogateescape"), command.body)):
        raise ProblemError(ProblemKind.IDENTITY_CONFLICT)
    return (command.receipt_status, command.receipt_body) if command.receipt_status else None


def refuse_repeats(client_id: int, organization_id: int, key: str, reference: str | None) -> None:
    """Until its caller is mapped, a command might be any organization's."""
    # Hardly any command has a namesake, and this asks far more cheaply than the ORM can.
    if not prepared.run(NAMESAKES, [key, reference]):
        return
    clashes = Q(client=client_id, idempotency_key=key)
    if reference is not None:
        its_own = Q(client=None) | Q(client__organization=organization_id)
        clashes |= Q(reference=reference) & its_own & ~Q(finding=LegacyClass.NOT_DONE)
    found = list(SERVED.filter(clashes).values_list("client", "idempotency_key"))
    if (client_id, key) in found:
        raise ProblemError(ProblemKind.IDENTITY_CONFLICT)
    if found:
        raise ProblemError(ProblemKind.REFERENCE_TAKEN)


def _operation(path: str) -> str:
    return re.sub(r"^/api/v\d+", "", path).rstrip("/")
