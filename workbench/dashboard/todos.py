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
from deliveries.labels import language_name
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
        ConfirmationKind.ACCESS: _("It cannot resume until access is confirmed."),
        ConfirmationKind.PAYMENTS: _("It cannot resume until finance has reconciled the payments."),
        ConfirmationKind.SERVED: _(
            "It cannot resume until finance has reconciled the served commands."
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
            yield Todo(str(release), approving.url, _("It awaits your approval."))


def for_administrator(access: AccessContext) -> Iterator[Todo]:
    """Yield what is wrong or unfinished in the agency's set-up."""
    if commands.failures().exists():
        why = _("It does not answer or has refused this workbench, so payments are delayed.")
        yield Todo(_("The payer is failing"), reverse("commands"), why)
    for endpoint in disabled_endpoints():
        why = _("It is disabled, and its events wait until you enable it again.")
        yield Todo(str(endpoint), endpoint.get_absolute_url(), why)

    for version in versions.open_proposals(access):
        yield Todo(str(version), version.get_absolute_url(), _("It is proposed, and not in force."))
    if languages := versions.languages_with_default_name(access.policy):
        names = ", ".join(language_name(each, access.policy) for each in languages)
        why = _("Notices are signed with a stand-in until the policy has its name in: %s.")
        yield Todo(_("Name your agency"), reverse("policy"), why % names)

    people = reverse("people")
    if count := unsupervised(access).count():
        label = ngettext("%d office has no supervisor", "%d offices have no supervisor", count)
        yield Todo(label % count, reverse("offices"), _("Nobody can approve the reviews there."))
    if count := caseload.countable(access, caseload.unassigned()).count():
        label = ngettext("%d case needs a new owner", "%d cases need a new owner", count)
        why = _("Supervisors hand them over from their Unassigned lists.")
        yield Todo(label % count, f"{people}?tab=handover", why)

    staff = Person.visible_to(access)
    if count := staff.filter(queries.to_invite(access.now)).count():
        label = ngettext("%d person to invite", "%d people to invite", count)
        why = _("They have no password and no link, and have never signed in.")
        yield Todo(label % count, f"{people}?tab=new", why)
    if count := staff.filter(queries.roleless()).count():
        label = ngettext("%d account has no role", "%d accounts have no role", count)
        yield Todo(label % count, f"{people}?tab=roleless", _("Give a role, or disable it."))
    if queries.state_holders(Role.ADMINISTRATOR).count() < 2:
        why = _("Nobody could change your access, or stand in for you.")
        yield Todo(_("Appoint a second administrator"), people, why)
    if queries.state_holders(Role.RELEASE).count() < 2:
        why = _("A cutover takes two people.")
        yield Todo(_("Give two people the release role"), f"{people}?role=release", why)
