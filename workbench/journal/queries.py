"""The history of records that the reader has already been allowed to load."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from workbench.database import compiled
from workbench.journal.models import REFUSED, Entry
from workbench.ui.history.labels import MINOR

BEYOND_ANY_ID = 2**63 - 1


def about(subject_type: str, subject_id: int | compiled.Given) -> Q:
    """A case's entries are those of everything that belongs to it."""
    if subject_type == "case":
        return Q(case=subject_id)
    return Q(subject_type=subject_type, subject_id=subject_id)


def history(subject_type: str, subject_id: int | compiled.Given) -> QuerySet[Entry]:
    """Newest first."""
    changes = Entry.objects.exclude(action=REFUSED).order_by("-id")
    return changes.filter(about(subject_type, subject_id))


def timeline(subject_type: str, subject_id: int, *, most: int, before: int | None) -> list[Entry]:
    """What a record's page shows. A case's leaves out the routine steps of its other records."""
    return _timeline(subject_type, most).models(pk=subject_id, before=before or BEYOND_ANY_ID)


@compiled.query
def _timeline(subject_type: str, most: int) -> QuerySet[Entry]:
    changes = history(subject_type, compiled.Given("pk")).filter(pk__lt=compiled.Given("before"))
    return (changes.exclude(action__in=MINOR) if subject_type == "case" else changes)[:most]


def last_changes(subjects: Iterable[tuple[str, int]]) -> list[Entry]:
    """The newest entry about each record itself. A case's own changes are its agreement's."""
    itself = (("agreement" if kind == "case" else kind, pk) for kind, pk in subjects)
    newest = {entry.pk: entry for subject in itself for entry in history(*subject)[:1]}
    return [newest[pk] for pk in sorted(newest, reverse=True)]
