"""Which journal entries a person may read."""

from typing import Any

from django.apps import apps
from django.db.models import OuterRef, Q, QuerySet, Subquery, Value

from workbench.authority.access import AccessContext
from workbench.authority.entries import SHARED_BY_CASES
from workbench.authority.models import Case
from workbench.authority.roles import CASE_READERS, Role
from workbench.journal.models import ADMINISTERED, Entry
from workbench.journal.queries import history
from workbench.ui.history.labels import ROUTINE_EVENTS


def visible_entries(access: AccessContext) -> QuerySet[Entry]:
    if access.is_machine or access.covers(None, Role.AUDITOR):
        return Entry.objects.all()
    seen = Q(pk__in=[])
    if access.holds(*CASE_READERS):
        seen |= _among(Case.visible_to(access), "case")
        for subject_type, label in SHARED_BY_CASES.items():
            records = apps.get_model(label).visible_to(access)
            seen |= Q(subject_type=subject_type) & _among(records, "subject_id")
    if access.covers(None, Role.ADMINISTRATOR):
        seen |= Q(subject_type__in=ADMINISTERED)
    return Entry.objects.filter(seen)


def may_open(access: AccessContext, entry: Entry) -> bool:
    """Return whether `visible_entries` holds this entry about a record that they can see."""
    return (
        (entry.case_id is not None and access.holds(*CASE_READERS))
        or entry.subject_type in SHARED_BY_CASES
        or access.covers(None, Role.AUDITOR)
        or (entry.subject_type in ADMINISTERED and access.covers(None, Role.ADMINISTRATOR))
    )


def timeline(subject_type: str, subject_id: int) -> QuerySet[Entry]:
    """Return the entries for a record's page, newest first."""
    changes = history(subject_type, subject_id)
    return changes.exclude(action__in=ROUTINE_EVENTS) if subject_type == "case" else changes


def _among(records: QuerySet[Any], column: str) -> Q:
    # Looked up entry by entry. Given EXISTS, PostgreSQL may read all the records for one page.
    return Q(Subquery(records.filter(pk=OuterRef(column)).values(found=Value(True))))
