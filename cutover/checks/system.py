"""These conditions cover the running processes and the database. No plan can remove them."""

from django.urls import reverse
from django.utils.translation import gettext, gettext_noop, ngettext

from cutover.checks import schema
from cutover.checks.results import ConditionContext, ConditionResult, not_started
from cutover.inventory import builds
from cutover.inventory import queries as inventory
from cutover.inventory.models import Process, ProcessRole

MAX_TABLES_NAMED = 3


def drained(context: ConditionContext) -> ConditionResult:
    if not (count := inventory.in_flight()):
        return ConditionResult(True, gettext("No notice or transfer is being sent."))
    text = ngettext(
        "%d notice or transfer is still being sent.",
        "%d notices or transfers are still being sent.",
        count,
    )
    text %= count
    if not any(process.role == ProcessRole.WORKER for process in inventory.live_processes()):
        text += " " + gettext("Start a worker, which records what became of each.")
    return ConditionResult(False, text)


def commands_classified(context: ConditionContext) -> ConditionResult:
    if context.release.is_upcoming:
        return not_started()
    if not (count := inventory.unclassified(context.access.gate)):
        return ConditionResult(True, gettext("No transfer needs a decision."))
    text = ngettext(
        "%d unfinished transfer needs a decision.",
        "%d unfinished transfers need a decision.",
        count,
    )
    return ConditionResult(False, text % count, url=reverse("pending_commands"))


def tables_guarded(context: ConditionContext) -> ConditionResult:
    if not (tables := sorted({table for table, _trigger in schema.broken_triggers()})):
        return ConditionResult(True, gettext("Every trigger is in place and enabled."))
    names = ", ".join(tables[:MAX_TABLES_NAMED]) + (", …" if tables[MAX_TABLES_NAMED:] else "")
    text = gettext("A trigger is missing, changed or disabled on %s.")
    return ConditionResult(False, text % names)


def migrated(context: ConditionContext) -> ConditionResult:
    started_at = context.release.started_at
    if started_at and (newer := schema.unknown_migration(started_at)):
        text = gettext(
            "The migration %s, applied in this pause, is not this build's. Reverse it with the "
            "build that applied it, or restore the backup."
        )
        return ConditionResult(False, text % newer)
    if not (count := schema.unapplied_migrations()):
        return ConditionResult(
            True, gettext("The database has every migration that this build needs.")
        )
    text = ngettext(
        "%d migration is not applied. Run `workbench init`.",
        "%d migrations are not applied. Run `workbench init`.",
        count,
    )
    return ConditionResult(False, text % count)


def on_one_build(context: ConditionContext) -> ConditionResult:
    processes = inventory.live_processes()
    if len(running := _running_builds(processes)) > 1:
        text = gettext("More than one build is running: %s.")
        return ConditionResult(False, text % ", ".join(running))
    if unprotected := [process for process in processes if process.missing_protections]:
        return ConditionResult(False, unprotected[0].describe_missing_protections())
    text = gettext_noop("All run build %s, which has every protection.")
    return ConditionResult(True, text, running[0])


def on_listed_build(context: ConditionContext) -> ConditionResult:
    for build in _running_builds(inventory.live_processes()):
        if build not in context.release.builds:
            return ConditionResult(False, gettext("Build %s is not listed for a rollback.") % build)
    return ConditionResult(
        True, gettext("Every process runs a build that the plan lists for a rollback.")
    )


def _running_builds(processes: list[Process]) -> list[str]:
    """Return their builds and this process's own, which runs even if its heartbeat has failed."""
    return sorted({builds.current(), *(process.build for process in processes)})
