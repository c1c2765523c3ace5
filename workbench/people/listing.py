"""The list of staff."""

from dataclasses import replace

from django.contrib.postgres.aggregates import StringAgg
from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Concat
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.models import OfficeGrant, Person
from workbench.authority.policy import Policy
from workbench.authority.roles import Role
from workbench.people import caseload, queries
from workbench.ui.columns import Column
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request

SEPARATOR = "\x1f"


def _format_roles(held: str, policy: Policy) -> str:
    return "; ".join(queries.describe(*each.split(" ", 1)) for each in held.split(SEPARATOR))


COLUMNS = [
    Column(_("Name"), "name", sort="name"),
    Column(_("Username"), "username", sort="username"),
    Column(_("Roles"), "roles", _format_roles),
    Column(_("Email"), "email", style="extra"),
]


def rows(access: AccessContext) -> QuerySet[Person]:
    """Return the people whom they may see, each with their grants joined into one text."""
    each = Concat(
        "permission__codename", Value(" "), "content_object__label", output_field=TextField()
    )
    held = OfficeGrant.objects.filter(user=OuterRef("pk")).values("user")
    joined = held.annotate(all=StringAgg(each, SEPARATOR, order_by="pk")).values("all")
    return Person.visible_to(access).annotate(roles=Subquery(joined))


def _to_invite(access: AccessContext) -> Q:
    return queries.to_invite(access.now)


def _invited(access: AccessContext) -> Q:
    return queries.link_is_live(access.now)


def _owns_unassigned_cases(access: AccessContext) -> Q:
    return Q(pk__in=caseload.countable(access, caseload.unassigned()).values("owner"))


TABS = {
    "enabled": Tab(_("Enabled"), Q(is_active=True), _("Nobody has an account.")),
    "new": Tab(_("To invite"), _to_invite, _("Everyone can sign in."), True),
    "invited": Tab(_("Invited"), _invited, _("Nobody has an unused password link."), True),
    "roleless": Tab(_("No role"), queries.roleless(), _("Everyone has a role."), True),
    "handover": Tab(
        _("Has cases to reassign"),
        _owns_unassigned_cases,
        _("Every open case has a caseworker who can work on it."),
    ),
    "disabled": Tab(_("Disabled"), Q(is_active=False), _("No account is disabled.")),
}


def people(request: Request) -> HttpResponseBase:
    """List the staff. When both a role and an office are chosen, one grant must have both."""
    access, role = request.access, request.GET.get("role", "").strip()
    of_role = Q(permission__codename=role) if role in Role.values else Q()
    at = office_filter(access, "content_object")
    listing = Listing(
        name="people",
        title=_("People"),
        route="person",
        columns=COLUMNS,
        sort="name",
        tabs=TABS,
        topics="person",
        search=["search"],
        search_label=_("Search by name, username or email"),
        filters=[
            Filter(
                "role",
                _("Role"),
                _("All roles"),
                dict(Role.choices),
                lambda chosen: queries.has_grant(Q(permission__codename=chosen)),
            ),
            replace(at, rows=lambda chosen: queries.has_grant(at.rows(chosen), of_role)),
        ],
        template="people/people.html",
        context={"offers": [offer(access, "person.add")]},
    )
    return list_page(request, listing, rows)
