"""The conditions on the installation itself, which no edit of a record removes."""

from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions import schema
from cutover.conditions.registry import Finding, Occasion, condition
from cutover.inventory import builds
from cutover.inventory import queries as inventory
from cutover.inventory.models import Duty
from cutover.queries import in_flight
from cutover.releases.models import ReleaseKind
from cutover.runbook.queries import weakness

MOST_NAMED = 3


@condition("drained", _("Nothing in flight"))
def drained(occasion: Occasion) -> Finding:
    if not (flying := in_flight()):
        return Finding(True, gettext("Every call has its outcome on record."))
    words = ngettext(
        "%d message or command is still in flight.",
        "%d messages or commands are still in flight.",
        flying,
    )
    detail = words % flying
    if not any(process.role == Duty.WORKER for process in inventory.live()):
        detail += " " + gettext("Start a worker, which records what became of each.")
    return Finding(False, detail)


@condition("classified", _("Pending commands classified"), kinds=[ReleaseKind.PLANNED])
def classified(occasion: Occasion) -> Finding:
    if occasion.release.is_ahead:
        return Finding(None, gettext("This is judged once the pause has begun."))
    if not (many := inventory.unclassified(occasion.access.gate)):
        return Finding(True, gettext("None is without a class."))
    words = ngettext(
        "%d pending command is not classified.", "%d pending commands are not classified.", many
    )
    return Finding(False, words % many, reverse("pending_commands"))


@condition("guards", _("Guards on every table"))
def guards(occasion: Occasion) -> Finding:
    if not (tables := schema.unguarded_tables()):
        return Finding(True, gettext("Every trigger is in place and enabled."))
    named = ", ".join(tables[:MOST_NAMED]) + (", …" if tables[MOST_NAMED:] else "")
    return Finding(False, gettext("A trigger is missing, changed or disabled on %s.") % named)


@condition("migrations", _("Migrations applied"))
def migrations(occasion: Occasion) -> Finding:
    began = occasion.release.started_at
    if began and (newer := schema.unknown_migration(began)):
        words = gettext(
            "The migration %s, applied in this pause, is not this build's. Reverse it with the "
            "build that applied it, or restore the backup."
        )
        return Finding(False, words % newer)
    if not (many := schema.unapplied_migrations()):
        return Finding(True, gettext("The database has all of this build's."))
    words = ngettext(
        "%d migration is not applied. Run `workbench init`.",
        "%d migrations are not applied. Run `workbench init`.",
        many,
    )
    return Finding(False, words % many)


@condition("one_build", _("All processes on one build"))
def one_build(occasion: Occasion) -> Finding:
    if len(running := _running()) > 1:
        words = gettext("More than one build is running: %s.")
        return Finding(False, words % ", ".join(running))
    if weak := [process for process in inventory.live() if process.lacks]:
        return Finding(False, weakness(weak[0]))
    return Finding(True, gettext("All run build %s, which has every protection.") % running[0])


@condition("listed", _("A listed build is running"), kinds=[ReleaseKind.PLANNED], on_resume=False)
def listed(occasion: Occasion) -> Finding:
    if unlisted := [build for build in _running() if build not in occasion.release.builds]:
        return Finding(False, gettext("Build %s is not listed for a rollback.") % unlisted[0])
    return Finding(True, gettext("Every live process reports a listed build."))


def _running() -> list[str]:
    """The process that asks is live too, whether or not it has managed to say so."""
    return sorted(inventory.live_builds() | {builds.current()})
