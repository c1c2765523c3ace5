"""These conditions cover a planned release's approvals, checkpoint and runbook checks."""

from datetime import datetime

from django.utils.text import get_text_list
from django.utils.translation import gettext, ngettext

from cutover.checks.results import ConditionContext, ConditionResult, not_started
from cutover.releases.models import Release
from cutover.releases.runbook.queries import check_statuses
from workbench.journal.queries import history
from workbench.ui import formats


def approved(context: ConditionContext) -> ConditionResult:
    if owner := context.release.owner_without_role():
        text = gettext("%s no longer has the release role. Replace them.") % owner
        return ConditionResult(False, text)
    if awaited := context.release.awaited():
        names = get_text_list([owner.name for owner in awaited], gettext("and"))
        return ConditionResult(False, gettext("The record as it stands awaits %s.") % names)
    return ConditionResult(True, gettext("All have approved the record as it stands."))


def checkpoint_met(context: ConditionContext) -> ConditionResult:
    release = context.release
    if not release.started_at:
        return not_started()
    now = release.ended_at or context.access.now
    if not (missed_at := _first_missed(release, now)):
        return ConditionResult(True, gettext("It has not been missed."))
    missed = gettext("It was missed at %s.") % formats.instant(missed_at, context.access.policy)
    if now < release.checkpoint_at:
        excuse = gettext("The owners extended it afterwards.")
        return ConditionResult(False, f"{missed} {excuse}", is_excused=True)
    if release.is_recovering():
        excuse = gettext("The owners approved a recovery plan.")
        return ConditionResult(False, f"{missed} {excuse}", is_excused=True)
    if release.ended_at or context.is_rollback:
        return ConditionResult(False, missed)
    if release.recovery_plan and not release.awaited():
        text = gettext(
            "It is overdue, and its recovery plan was agreed before the checkpoint. "
            "The owners must approve an extension or a new plan."
        )
    else:
        text = gettext("It is overdue. The owners must approve an extension or a recovery plan.")
    return ConditionResult(False, text)


def checks_passed(context: ConditionContext) -> ConditionResult | None:
    if not (statuses := check_statuses(context.release)):
        return None
    if not (unmet := [status.check for status in statuses if not status.is_met]):
        return ConditionResult(True, gettext("%(n)d of %(n)d have passed.") % {"n": len(statuses)})
    text = ngettext(
        "%(many)d check has not passed: “%(first)s”.",
        "%(many)d checks have not passed, starting with “%(first)s”.",
        len(unmet),
    )
    return ConditionResult(False, text % {"many": len(unmet), "first": unmet[0]})


def _first_missed(release: Release, now: datetime) -> datetime | None:
    """Return the first checkpoint that passed in the pause. Only the journal has earlier ones."""
    for entry in history(*release.key).filter(action="cutover.extended").order_by("pk"):
        previous = entry.facts.get("before", {}).get("checkpoint_at")
        if previous and (checkpoint_at := datetime.fromisoformat(previous)) <= entry.at:
            return checkpoint_at
    return release.checkpoint_at if release.checkpoint_at <= now else None
