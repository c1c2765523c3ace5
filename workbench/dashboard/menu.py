"""The menu and what else surrounds every page. A link needs a label and a place in `MENUS`."""

from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.refusals import Paused
from workbench.authority.roles import CASE_OWNERS, Role
from workbench.authority.tokens import digest

LABELS = {
    "home": _("Home"),
    "queue": _("Reviews"),
    "agreements": _("Agreements"),
    "recipients": _("Recipients"),
    "messages": _("Messages"),
    "deliveries": _("Notices"),
    "sweeps": _("Sweeps"),
    "payments": _("Payments"),
    "commands": _("Payer transfers"),
    "journal": _("History"),
    "people": _("People"),
    "offices": _("Offices"),
    "imports": _("Imports"),
    "policy": _("Policy"),
    "clients": _("API clients"),
    "cutover": _("Cutover"),
    "mailbox": _("Demo mailbox"),
}
CASEWORK = ["queue", "agreements", "recipients", "messages", "deliveries"]
# What each role acts on or must watch, in the order of its work. A menu grants nothing: each page
# decides for itself what it reveals.
MENUS = {
    Role.CASEWORKER: CASEWORK,
    Role.SUPERVISOR: [*CASEWORK, "sweeps", "journal"],
    Role.FINANCE: ["payments", "commands", "agreements"],
    Role.AUDITOR: [
        "journal",
        "agreements",
        "queue",
        "payments",
        "commands",
        "deliveries",
        "sweeps",
        "policy",
        "cutover",
    ],
    Role.RELEASE: ["cutover", "commands"],
    Role.ADMINISTRATOR: [
        "people",
        "offices",
        "imports",
        "policy",
        "deliveries",
        "clients",
        "journal",
    ],
}

_path = cache(reverse)


def render_menu(access: AccessContext, path: str) -> SafeString:
    """Return the links for this person's roles, with the one that leads to `path` marked."""
    roles = {grant.role for grant in access.grants}
    routes = ["home", *(route for role in MENUS if role in roles for route in MENUS[role])]
    if settings.DEMO_MAILBOX and roles.intersection(CASE_OWNERS):
        routes.append("mailbox")
    here, language = path.split("/")[1], get_language()
    links = (
        _link(route, _path(route).split("/")[1] == here, language)
        for route in dict.fromkeys(routes)
    )
    return mark_safe("".join(links))


@cache
def _link(route: str, is_current: bool, language: str) -> str:
    """Render one link, once for each language, since every page has the menu."""
    state = mark_safe(' aria-current="page"' * is_current)
    return format_html('<a href="{}"{}>{}</a>', _path(route), state, LABELS[route])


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
