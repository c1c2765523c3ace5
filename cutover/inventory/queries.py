from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.db.models.functions import Now

from cutover.inventory.models import Process
from cutover.releases.models import Release
from deliveries.payer.pending import queries as commands
from deliveries.transports import presence
from workbench.authority.access import AccessContext
from workbench.authority.models import Gate, Person
from workbench.authority.roles import Role
from workbench.lazy import StrOrPromise
from workbench.ui.counts import Counts

# A machine that lost its power keeps its lock for hours, and must not keep the agency paused.
GONE_AFTER = timedelta(minutes=5)
MOST_COUNTED = 99_999
OVERSEERS = (Role.RELEASE, Role.AUDITOR)


class Work(NamedTuple):
    """A kind of work that has begun and not ended. Apps list theirs in a module `unfinished`."""

    label: StrOrPromise
    rows: Callable[[], QuerySet[Any]]
    afterwards: StrOrPromise  # What becomes of it when the workbench reopens.


WORK: list[Work] = []


def live() -> list[Process]:
    """The web and worker processes that exist now, on any machine."""
    running = presence.running()
    lately = Process.objects.filter(beat_at__gt=Now() - GONE_AFTER).order_by("role", "host", "pid")
    heard = lately.annotate(silence=Now() - F("beat_at"))  # type: ignore[no-redef]
    return [process for process in heard if process.pk in running]


def live_builds() -> set[str]:
    return {process.build for process in live()}


def oversees(access: AccessContext) -> bool:
    return access.is_machine or access.covers(None, *OVERSEERS)


def pending(access: AccessContext) -> list[tuple[Work, str]]:
    """Each kind of which there is any, with its count. These span all offices, so few may ask."""
    if not oversees(access):
        return []
    lists = {str(n): work.rows() for n, work in enumerate(WORK)}
    counts = Counts(lists, up_to=MOST_COUNTED).read().values()
    return [(work, count) for work, count in zip(WORK, counts, strict=True) if count != "0"]


def unclassified(gate: Gate) -> int:
    """An older command is never among them: it starts in quarantine, which is a class."""
    return commands.pending().filter(commands.unclassified(gate)).count()


def owns_the_pause(person: Person) -> bool:
    release = Release.under_way()
    return release is not None and release.is_owned_by(person)
