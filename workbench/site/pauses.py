"""What a release or a restore is waiting for from this person, for the home page."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils.translation import gettext as _

from cutover.models import Release, State
from cutover.restore.models import Matter, Restore
from cutover.restore.panels import taken_away
from cutover.restore.store import CONFIRMED_BY
from deliveries.ledger.repeats import DOUBT_LASTS
from workbench.authority.offers import offer
from workbench.authority.roles import Role
from workbench.authority.rules import grants_for
from workbench.authority.standing import Standing
from workbench.site.administration import Need


def waiting_for(standing: Standing) -> list[Need]:
    return [*_withdrawals(standing), *_confirmations(standing), *_approvals(standing)]


def _withdrawals(standing: Standing) -> Iterator[Need]:
    """It goes on after the resume, since a lost case is listed only once it is entered again."""
    if not standing.holds(Role.SUPERVISOR, Role.ADMINISTRATOR):
        return
    recent = Q(release__state=State.UNDER_WAY) | Q(
        release__state=State.RESUMED, release__ended_at__gte=standing.now - DOUBT_LASTS
    )
    for restore in Restore.objects.filter(recent):
        if any(
            each.action_url and each.item.is_back for each in taken_away(restore, standing).lines
        ):
            again = _("Some changes to access or to recipients were lost, and must be made again.")
            yield Need(str(restore), restore.get_absolute_url(), again)


def _confirmations(standing: Standing) -> Iterator[Need]:
    if not (standing.gate.paused and (restore := Restore.under_way())):
        return
    why = {
        Matter.ACCESS: _("It cannot resume until access is confirmed."),
        Matter.PAYMENTS: _("It cannot resume until finance has reconciled the payments."),
        Matter.SERVED: _("It cannot resume until finance has reconciled the served commands."),
    }
    for matter, code in CONFIRMED_BY.items():
        if not offer(standing, code, restore).refusal:
            yield Need(str(restore), restore.get_absolute_url(), why[matter])


def _approvals(standing: Standing) -> Iterator[Need]:
    if not grants_for(standing, "cutover.approve"):
        return
    current = Q(state=State.UNDER_WAY) | Q(state=State.DRAFT, checkpoint_at__gt=standing.now)
    theirs = Release.visible_to(standing).filter(current, owners=standing.person)
    for release in theirs.order_by("cutover_at", "pk"):
        if not (approving := offer(standing, "cutover.approve", release)).refusal:
            yield Need(str(release), approving.url, _("It awaits your approval."))
