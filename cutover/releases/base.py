"""These base classes serve every action that is taken on a release."""

from typing import Any, ClassVar

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases.models import Release, ReleaseState
from workbench.authority.access import AccessContext
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant

RELEASE_STAFF = {Role.RELEASE: Level.STATE}
ENDED = _("This release has ended.")
STATE_REFUSALS = {
    ReleaseState.DRAFT.value: _("This release is a draft. Not every lead has approved it."),
    ReleaseState.APPROVED.value: _("This release is approved, and has not started."),
    ReleaseState.UNDER_WAY.value: _("This release is under way."),
}


def require_state(release: Release, *states: ReleaseState) -> None:
    if release.state not in states:
        raise Conflict(STATE_REFUSALS.get(release.state, ENDED))


def outcome(release: Release, message: str) -> Outcome:
    """Return an outcome that leads to the dashboard, or to the release if it has not started."""
    url = reverse("cutover") if release.started_at else release.get_absolute_url()
    return Outcome(message, url)


class ReleaseAction(FormAction[Release]):
    subject = Release
    minimum_levels = RELEASE_STAFF
    template = "cutover/action.html"

    states: ClassVar[tuple[ReleaseState, ...]] = (ReleaseState.UNDER_WAY,)
    needs_plan: ClassVar[bool] = False
    needs_owner: ClassVar[bool] = False

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        if self.needs_owner and not release.is_owned_by(access.person):
            raise NotPermitted(_("Only a lead of this release can do this."))
        require_state(release, *self.states)
        if self.needs_plan and not release.is_planned:
            raise Conflict(_("This is only for a planned cutover."))

    def context(self, access: AccessContext, release: Release) -> dict[str, Any]:
        return {"release": release}

    def outcome(self, release: Release) -> Outcome:
        values = {"done": self.done, "release": release}
        return outcome(release, gettext("%(done)s: %(release)s.") % values)


class AmendmentAction(ReleaseAction):
    """This edits the release under way. An unplanned one needs nobody's approval."""

    allowed_during_pause = True

    def outcome(self, release: Release) -> Outcome:
        if not release.is_planned:
            return outcome(release, gettext("%s is changed.") % release)
        return outcome(release, gettext("%s is changed. Every lead must approve it.") % release)
