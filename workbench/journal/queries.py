"""Reads the history of records that the reader has already been allowed to load."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from workbench.journal.models import REFUSED, Entry


def about(subject_type: str, subject_id: int) -> Q:
    """Return the filter for a record's entries. A case's are those of all that belongs to it."""
    if subject_type == "case":
        return Q(case=subject_id)
    return Q(subject_type=subject_type, subject_id=subject_id)


def history(subject_type: str, subject_id: int) -> QuerySet[Entry]:
    """Return the changes to a record, newest first."""
    changes = Entry.objects.exclude(action=REFUSED).order_by("-id")
    return changes.filter(about(subject_type, subject_id))


def last_changes(subjects: Iterable[tuple[str, int]]) -> list[Entry]:
    """Return the newest entry about each record. A case's own changes are its agreement's."""
    records = (("agreement" if kind == "case" else kind, pk) for kind, pk in subjects)
    newest = {entry.pk: entry for record in records for entry in history(*record)[:1]}
    return [newest[pk] for pk in sorted(newest, reverse=True)]
