"""The things that the home page asks someone to do."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from cutover.releases.models import Release, ReleaseState
from cutover.restore.models import ConfirmationKind, Restore
from cutover.restore.queries import lost_changes_for
from cutover.restore.store import CONFIRM_ACTIONS
from deliveries.ledger.queries import disabled_endpoints
from deliveries.ledger.repeats import REPEAT_WINDOW
from deliveries.payer import queries as commands
from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.authority.roles import Role
from workbench.authority.rules import grants_for
from workbench.people import caseload, queries
from workbench.people.queries import unsupervised
from workbench.policies import queries as versions
from workbench.ui.offers import offer


class Todo(NamedTuple):
    label: str
    url: str
    why: str


def for_cutover(access: AccessContext) -> list[Todo]:
    """Return what a release or a restore is waiting for from this person."""
    return [*_withdrawals(access), *_confirmations(access), *_approvals(access)]


def _withdrawals(access: AccessContext) -> Iterator[Todo]:
    """Yield each restore that lost changes which this person must make again.

    It is shown after the resume too, since a lost case is listed only once it is entered again.
    """
    if not access.holds(Role.SUPERVISOR, Role.ADMINISTRATOR):
        return
    recent = Q(release__state=ReleaseState.UNDER_WAY) | Q(
        release__state=ReleaseState.RESUMED, release__ended_at__gte=access.now - REPEAT_WINDOW
    )
    for restore in Restore.objects.filter(recent):
        lost = lost_changes_for(restore, access).rows
        if any(each.action_url and each.change.needs_repeating for each in lost):
            again = _("Some changes to access or to recipients were lost, and must be made again.")
            yield Todo(str(restore), restore.get_absolute_url(), again)


def _confirmations(access: AccessContext) -> Iterator[Todo]:
    if not (access.gate.paused and (restore := Restore.under_way())):
        return
    why = {
        ConfirmationKind.ACCESS: _("Work cannot resume until you confirm who has access."),
        ConfirmationKind.PAYMENTS: _(
            "Work cannot resume until finance has checked the payments against the bank."
        ),
        ConfirmationKind.SERVED: _(
            "Work cannot resume until finance has checked the partners' requests."
        ),
    }
    for kind, code in CONFIRM_ACTIONS.items():
        if not offer(access, code, restore).refusal:
            yield Todo(str(restore), restore.get_absolute_url(), why[kind])


def _approvals(access: AccessContext) -> Iterator[Todo]:
    if not grants_for(access, "cutover.approve"):
        return
    current = Q(state=ReleaseState.UNDER_WAY) | Q(
        state=ReleaseState.DRAFT, checkpoint_at__gt=access.now
    )
    theirs = Release.visible_to(access).filter(current, owners=access.person)
    for release in theirs.order_by("cutover_at", "pk"):
        if not (approving := offer(access, "cutover.approve", release)).refusal:
            yield Todo(str(release), approving.url, _("It is waiting for your approval."))


def for_administrator(access: AccessContext) -> Iterator[Todo]:
    """Yield what is wrong or waiting in the running of the agency."""
    if commands.failures().exists():
        why = _("It does not answer or has refused this workbench, so payments are delayed.")
        yield Todo(_("The payer is failing"), reverse("commands"), why)
    for endpoint in disabled_endpoints():
        why = _("It is disabled, and its events wait until you enable it again.")
        yield Todo(str(endpoint), endpoint.get_absolute_url(), why)

    for version in versions.open_proposals(access):
        yield Todo(
            str(version),
            version.get_absolute_url(),
            _("It changes nothing until an administrator publishes it."),
        )

    people = reverse("people")
    if count := unsupervised(access).count():
        label = ngettext("%d office has no supervisor", "%d offices have no supervisor", count)
        yield Todo(label % count, reverse("offices"), _("Nobody can approve the reviews there."))
    if count := caseload.countable(access, caseload.unassigned()).count():
        label = ngettext("%d case has no caseworker", "%d cases have no caseworker", count)
        why = _("A supervisor can reassign them from the Unassigned tab of Agreements.")
        yield Todo(label % count, f"{people}?tab=handover", why)

    staff = Person.visible_to(access)
    if count := staff.filter(queries.to_invite(access.now)).count():
        label = ngettext("%d person to invite", "%d people to invite", count)
        why = _("They cannot sign in until you give them a password link.")
        yield Todo(label % count, f"{people}?tab=new", why)
    if count := staff.filter(queries.roleless()).count():
        label = ngettext("%d account has no role", "%d accounts have no role", count)
        yield Todo(
            label % count, f"{people}?tab=roleless", _("Give each one a role, or disable it.")
        )
