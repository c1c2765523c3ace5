from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions.registry import Finding, Occasion, condition
from cutover.releases.models import ReleaseKind
from cutover.runbook import queries


@condition("checks", _("Every check passed"), kinds=[ReleaseKind.PLANNED], on_rollback=False)
def checks(occasion: Occasion) -> Finding | None:
    """These test the new build. Their failure is a reason to roll back, so it cannot forbid it."""
    if not (listed := queries.checked(occasion.release)):
        return None
    if not (unmet := [each.check for each in listed if not each.is_met]):
        return Finding(True, gettext("%(n)d of %(n)d have passed.") % {"n": len(listed)})
    words = ngettext(
        "%(many)d check has not passed: “%(first)s”.",
        "%(many)d checks have not passed, starting with “%(first)s”.",
        len(unmet),
    )
    return Finding(False, words % {"many": len(unmet), "first": unmet[0]})
