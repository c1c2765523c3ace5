"""What a release or a restore is waiting for from this person, for the home page."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils.translation import gettext as _

from cutover.releases.models import Release, ReleaseState
from cutover.restore.models import ConfirmationKind, Restore
from cutover.restore.queries import lost_changes_for
from cutover.restore.store import CONFIRM_ACTIONS
from deliveries.ledger.repeats import REPEAT_WINDOW
from workbench.authority.access import AccessContext
from workbench.authority.roles import Role
from workbench.authority.rules import grants_for
from workbench.dashboard.administration import Need
from workbench.ui.offers import offer


def waiting_for(access: AccessContext) -> list[Need]:
    return [*_withdrawals(access), *_confirmations(access), *_approvals(access)]


def _withdrawals(access: AccessContext) -> Iterator[Need]:
    """It goes on after the resume, since a lost case is listed only once it is entered again."""
    if not access.holds(Role.SUPERVISOR, Role.ADMINISTRATOR):
        return
    recent = Q(release__state=ReleaseState.UNDER_WAY) | Q(
        release__state=ReleaseState.RESUMED, release__ended_at__gte=access.now - REPEAT_WINDOW
    )
    for restore in Restore.objects.filter(recent):
        if any(
            each.action_url and each.change.needs_repeating
            for each in lost_changes_for(restore, access).rows
        ):
            again = _("Some changes to access or to recipients were lost, and must be made again.")
            yield Need(str(restore), restore.get_absolute_url(), again)


def _confirmations(access: AccessContext) -> Iterator[Need]:
    if not (access.gate.paused and (restore := Restore.under_way())):
        return
    why = {
        ConfirmationKind.ACCESS: _("It cannot resume until access is confirmed."),
        ConfirmationKind.PAYMENTS: _("It cannot resume until finance has reconciled the payments."),
        ConfirmationKind.SERVED: _(
            "It cannot resume until finance has reconciled the served commands."
        ),
    }
    for matter, code in CONFIRM_ACTIONS.items():
        if not offer(access, code, restore).refusal:
            yield Need(str(restore), restore.get_absolute_url(), why[matter])


def _approvals(access: AccessContext) -> Iterator[Need]:
    if not grants_for(access, "cutover.approve"):
        return
    current = Q(state=ReleaseState.UNDER_WAY) | Q(
        state=ReleaseState.DRAFT, checkpoint_at__gt=access.now
    )
    theirs = Release.visible_to(access).filter(current, owners=access.person)
    for release in theirs.order_by("cutover_at", "pk"):
        if not (approving := offer(access, "cutover.approve", release)).refusal:
            yield Need(str(release), approving.url, _("It awaits your approval."))
