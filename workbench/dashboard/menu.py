"""The menu and what else surrounds every page. To add a link, add a line to `MENU`."""

from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.refusals import Paused
from workbench.authority.roles import CASE_READERS, Role
from workbench.authority.tokens import digest
from workbench.lazy import StrOrPromise


class MenuItem(NamedTuple):
    label: StrOrPromise
    route: str
    roles: tuple[Role, ...]  # Who is shown the link. Each page decides for itself what it reveals.


MENU = [
    MenuItem(_("Home"), "home", tuple(Role)),
    MenuItem(_("Reviews"), "queue", CASE_READERS),
    MenuItem(_("Agreements"), "agreements", CASE_READERS),
    MenuItem(_("Payments"), "payments", (Role.SUPERVISOR, Role.FINANCE, Role.AUDITOR)),
    MenuItem(_("Commands"), "commands", (Role.FINANCE, Role.AUDITOR, Role.RELEASE)),
    MenuItem(_("Sweeps"), "sweeps", (Role.SUPERVISOR, Role.AUDITOR)),
    MenuItem(_("Recipients"), "recipients", CASE_READERS),
    MenuItem(_("Messages"), "messages", (Role.CASEWORKER, Role.SUPERVISOR, Role.AUDITOR)),
    MenuItem(_("Deliveries"), "deliveries", (*CASE_READERS, Role.ADMINISTRATOR)),
    MenuItem(_("History"), "journal", (Role.SUPERVISOR, Role.AUDITOR, Role.ADMINISTRATOR)),
    MenuItem(_("People"), "people", (Role.ADMINISTRATOR,)),
    MenuItem(_("Offices"), "offices", (Role.ADMINISTRATOR,)),
    MenuItem(_("Imports"), "imports", (Role.ADMINISTRATOR,)),
    MenuItem(_("Service clients"), "clients", (Role.ADMINISTRATOR,)),
    MenuItem(_("Policy"), "policy", (Role.ADMINISTRATOR, Role.AUDITOR)),
    MenuItem(_("Cutover"), "cutover", tuple(Role)),
]
DEMO_MAILBOX = MenuItem(_("Demo mailbox"), "mailbox", CASE_READERS)

_path = cache(reverse)


def render_menu(access: AccessContext, path: str) -> SafeString:
    """Return the links for this person's roles, with the one that leads to `path` marked."""
    items = [*MENU, DEMO_MAILBOX] if settings.DEMO_MAILBOX else MENU
    roles = {grant.role for grant in access.grants}
    routes = [item.route for item in items if roles.intersection(item.roles)]
    here, language = path.split("/")[1], get_language()
    links = (_link(route, _path(route).split("/")[1] == here, language) for route in routes)
    return mark_safe("".join(links))


@cache
def _link(route: str, is_current: bool, language: str) -> str:
    """Render one link, once for each language, since every page has the menu."""
    label = next(item.label for item in [*MENU, DEMO_MAILBOX] if item.route == route)
    state = mark_safe(' aria-current="page"' * is_current)
    return format_html('<a href="{}"{}>{}</a>', _path(route), state, label)


def shell(request: HttpRequest) -> dict[str, Any]:
    """Return what base.html needs for a signed-in person, such as the menu and the pause banner."""
    if not (access := getattr(request, "access", None)):
        return {}
    return {
        "access": access,
        "policy": access.policy,
        "grants_digest": grants_digest(access),
        "paused_sentence": Paused.sentence,
        "navigation": render_menu(access, request.path),
    }


def grants_digest(access: AccessContext) -> str:
    """Return a digest of what this person may see, by which an open page knows that it changed."""
    grants = [(grant.role.value, sorted(grant.offices)) for grant in access.grants]
    return digest(repr((access.person.pk, grants, sorted(access.granted_cases))))[:16]
