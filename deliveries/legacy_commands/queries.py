import re
from collections.abc import Collection
from datetime import date
from typing import Any

from django.db.models import Q

from deliveries.clients.authentication import Caller
from deliveries.legacy_commands.models import PROVEN, Direction, LegacyClass, OlderCommand
from deliveries.legacy_commands.receipts import are_equal
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.database import prepared
from workbench.tables.identifiers import IdentifierKey, identifier_key

UNRESOLVED = (
    ~Q(finding__in=PROVEN)
    | Q(finding=LegacyClass.SUCCESS, case__isnull=False, is_counted=False)
    | Q(is_in_doubt=True)
)
TO_CHECK = Q(is_in_doubt=True) | Q(finding=LegacyClass.READ)
UNMATCHED = Q(case=None, direction=Direction.SENT)
# Every new command runs this, and as a queryset it would add a third to the command's CPU time.
_SERVED_BY_KEY_OR_REFERENCE = f"""
    SELECT client_id, idempotency_key, reference, finding,
        (SELECT organization_id FROM holds_client WHERE id = client_id)
    FROM older_oldercommand
    WHERE direction = '{Direction.SERVED}' AND (idempotency_key = %s OR reference = %s)
"""


def unmatched_in(access: AccessContext, month: date) -> dict[str, Any]:
    """Return the commands that may have paid someone for this month, but match no agreement."""
    in_month = Q(month=month) | Q(reference__endswith=f"/{month:%Y-%m}")
    condition = UNMATCHED & in_month & ~Q(finding=LegacyClass.NOT_DONE)
    first = OlderCommand.readable_by(access).filter(condition).order_by("pk")[:10]
    return {"total": OlderCommand.objects.filter(condition).count(), "first": list(first)}


def case_ids_by_reference(references: Collection[str]) -> dict[str, int]:
    """Return the id of the case that each reference names, however either was typed."""
    keys = {reference: identifier_key(reference) for reference in references}
    cases = Case.objects.annotate(name=IdentifierKey("reference")).filter(name__in={*keys.values()})
    by_key, by_spelling = {}, {}
    # An earlier version could store two spellings as two cases. The closer or older one is meant.
    for pk, reference, key in cases.order_by("-pk").values_list("pk", "reference", "name"):
        by_key[key] = by_spelling[reference.upper()] = pk
    return {
        reference: by_spelling.get(reference.upper(), by_key[key])
        for reference, key in keys.items()
        if key in by_key
    }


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
