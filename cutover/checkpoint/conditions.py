from datetime import datetime

from django.utils.text import get_text_list
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions.registry import Finding, Occasion, condition
from cutover.releases.models import Release, ReleaseKind
from workbench.journal.queries import history
from workbench.ui import formats


@condition("approved", _("Every owner approves"), kinds=[ReleaseKind.PLANNED])
def approved(occasion: Occasion) -> Finding:
    if gone := occasion.release.departed():
        return Finding(False, gettext("%s no longer has the release role. Replace them.") % gone)
    if awaited := occasion.release.awaited():
        names = get_text_list([each.name for each in awaited], gettext("and"))
        return Finding(False, gettext("The record as it stands awaits %s.") % names)
    return Finding(True, gettext("All have approved the record as it stands."))


@condition("checkpoint", _("Checkpoint"), kinds=[ReleaseKind.PLANNED], on_rollback=False)
def checkpoint(occasion: Occasion) -> Finding:
    """The owners approved the rollback rule beforehand, so going back needs no new decision."""
    release = occasion.release
    if not release.started_at:
        return Finding(None, gettext("This is judged once the pause has begun."))
    now = release.ended_at or occasion.access.now
    if not (missed_at := _first_missed(release, now)):
        return Finding(True, gettext("It has not been missed."))
    missed = gettext("It was missed at %s.") % formats.instant(missed_at, occasion.access.policy)
    if now < release.checkpoint_at:
        later = gettext("The owners extended it afterwards.")
        return Finding(False, f"{missed} {later}", is_excused=True)
    if release.is_recovering():
        later = gettext("The owners approved a recovery plan.")
        return Finding(False, f"{missed} {later}", is_excused=True)
    if release.ended_at or occasion.is_rollback:
        return Finding(False, missed)
    if release.recovery_plan and not release.awaited():
        words = gettext(
            "It is overdue, and its recovery plan was agreed before the checkpoint. "
            "The owners must approve an extension or a new plan."
        )
        return Finding(False, words)
    return Finding(
        False, gettext("It is overdue. The owners must approve an extension or a recovery plan.")
    )


def _first_missed(release: Release, now: datetime) -> datetime | None:
    """Returns the first checkpoint that passed in the pause. Only the journal has earlier ones."""
    for entry in history(*release.key).filter(action="cutover.extended").order_by("pk"):
        was = entry.facts.get("before", {}).get("checkpoint_at")
        if was and (checkpoint_at := datetime.fromisoformat(was)) <= entry.at:
            return checkpoint_at
    return release.checkpoint_at if release.checkpoint_at <= now else None
