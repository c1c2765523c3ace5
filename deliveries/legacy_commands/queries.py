from collections.abc import Collection
from datetime import date
from typing import Any

from django.db.models import Q

from deliveries.legacy_commands.codes import PROVEN, Direction, LegacyClass
from deliveries.legacy_commands.models import OlderCommand
from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.tables.identifiers import IdentifierKey, identifier_key

UNRESOLVED = (
    ~Q(finding__in=PROVEN)
    | Q(finding=LegacyClass.SUCCESS, case__isnull=False, is_counted=False)
    | Q(is_in_doubt=True)
)
TO_CHECK = Q(is_in_doubt=True) | Q(finding=LegacyClass.READ)
UNMATCHED = Q(case=None, direction=Direction.SENT)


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
