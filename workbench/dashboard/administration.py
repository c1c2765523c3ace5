"""What the home page says about accounts: to everyone of their own, to administrators of all."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from deliveries.labels import language_name
from deliveries.ledger.queries import disabled_endpoints
from deliveries.payer import queries as commands
from reviews.codes import NOT_ENDED
from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.authority.roles import Role
from workbench.journal.models import Entry
from workbench.people import caseload, queries
from workbench.people.offices.queries import unsupervised
from workbench.policies import queries as versions
from workbench.ui.history.entries import Description, describe
from workbench.ui.history.queries import visible_entries

caseload.STILL_OPEN.append(Q(agreement__status__in=NOT_ENDED))

MOST_OF_OTHERS = 5


class Need(NamedTuple):
    label: str
    url: str
    why: str


def home_context(access: AccessContext) -> dict[str, Any]:
    own = list(_own_changes(access))
    context: dict[str, Any] = {"own_changes": own}
    if access.covers(None, Role.ADMINISTRATOR):
        context["needs"] = [
            *_of_payer(),
            *_of_endpoints(),
            *_of_policy(access),
            *_of_offices(access),
            *_of_people(access),
        ]
        context["others_changes"] = _by_other_administrators(access)
    return context


def _own_changes(access: AccessContext) -> QuerySet[Entry]:
    own = queries.sensitive_changes(access).filter(subject_id=access.person.pk)
    # Everyone's first link may be the host's, and would only teach them to ignore the warning.
    return own.exclude(actor=None, action="account.invite")


def _of_payer() -> Iterator[Need]:
    if commands.failures().exists():
        why = _("It does not answer or has refused this workbench, so payments are delayed.")
        yield Need(_("The payer is failing"), reverse("commands"), why)


def _of_endpoints() -> Iterator[Need]:
    for endpoint in disabled_endpoints():
        why = _("It is disabled, and its events wait until you enable it again.")
        yield Need(str(endpoint), endpoint.get_absolute_url(), why)


def _of_policy(access: AccessContext) -> Iterator[Need]:
    for version in versions.open_proposals(access):
        yield Need(str(version), version.get_absolute_url(), _("It is proposed, and not in force."))
    if languages := versions.languages_with_default_name(access.policy):
        names = ", ".join(language_name(each, access.policy) for each in languages)
        why = _("Notices are signed with a stand-in until the policy has its name in: %s.")
        yield Need(_("Name your agency"), reverse("policy"), why % names)


def _of_offices(access: AccessContext) -> Iterator[Need]:
    if count := unsupervised(access).count():
        label = ngettext("%d office has no supervisor", "%d offices have no supervisor", count)
        yield Need(label % count, reverse("offices"), _("Nobody can approve the reviews there."))
    if count := caseload.countable(access, caseload.unassigned()).count():
        label = ngettext("%d case needs a new owner", "%d cases need a new owner", count)
        why = _("Supervisors hand them over from their Unassigned lists.")
        yield Need(label % count, _people("tab=handover"), why)


def _of_people(access: AccessContext) -> Iterator[Need]:
    staff = Person.visible_to(access)
    if count := staff.filter(queries.to_invite(access.now)).count():
        label = ngettext("%d person to invite", "%d people to invite", count)
        why = _("They have no password and no link, and have never signed in.")
        yield Need(label % count, _people("tab=new"), why)
    if count := staff.filter(queries.roleless()).count():
        label = ngettext("%d account has no role", "%d accounts have no role", count)
        yield Need(label % count, _people("tab=roleless"), _("Give a role, or disable it."))
    if queries.state_holders(Role.ADMINISTRATOR).count() < 2:
        why = _("Nobody could change your access, or stand in for you.")
        yield Need(_("Appoint a second administrator"), _people(), why)
    if queries.state_holders(Role.RELEASE).count() < 2:
        why = _("A cutover takes two people.")
        yield Need(_("Give two people the release role"), _people("role=release"), why)


def _by_other_administrators(access: AccessContext) -> list[Description]:
    """So that each can see what the others do with accounts."""
    theirs = visible_entries(access).filter(
        subject_type="person",
        action__in={*queries.SENSITIVE, "grant.add", "person.enable"},
        at__gt=access.now - queries.SENSITIVE_FOR,
        actor__in=queries.state_holders(Role.ADMINISTRATOR).exclude(pk=access.person.pk),
    )
    return [describe(entry, access.policy) for entry in theirs.order_by("-pk")[:MOST_OF_OTHERS]]


def _people(query: str = "") -> str:
    return reverse("people") + (query and f"?{query}")
