from django.utils.text import get_text_list
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions.registry import Finding, Occasion, condition
from cutover.releases.models import Kind


@condition("approved", _("Every owner approves"), kinds=[Kind.PLANNED])
def approved(occasion: Occasion) -> Finding:
    if gone := occasion.release.departed():
        return Finding(False, gettext("%s no longer has the release role. Replace them.") % gone)
    if awaited := occasion.release.awaited():
        names = get_text_list([each.name for each in awaited], gettext("and"))
        return Finding(False, gettext("The record as it stands awaits %s.") % names)
    return Finding(True, gettext("All have approved the record as it stands."))


@condition("checkpoint", _("Checkpoint kept"), kinds=[Kind.PLANNED], on_rollback=False)
def checkpoint(occasion: Occasion) -> Finding:
    """The owners approved the rollback rule beforehand, so going back needs no new decision."""
    release = occasion.release
    if not release.is_overdue(occasion.standing.now):
        return Finding(True, gettext("It is not overdue."))
    if release.is_recovering():
        return Finding(True, gettext("It is overdue, under an approved recovery plan."))
    if release.recovery_plan and not release.awaited():
        words = gettext(
            "It is overdue, and its recovery plan was agreed before the checkpoint. "
            "The owners must approve an extension or a new plan."
        )
        return Finding(False, words)
    return Finding(
        False, gettext("It is overdue. The owners must approve an extension or a recovery plan.")
    )
