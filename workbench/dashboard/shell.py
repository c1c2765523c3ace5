"""What surrounds every page: the navigation and the pause banner."""

from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Gate
from workbench.authority.refusals import Paused
from workbench.authority.roles import CASE_READERS, Role
from workbench.authority.tokens import digest
from workbench.lazy import StrOrPromise
from workbench.ui.requests import Request


class Section(NamedTuple):
    label: StrOrPromise
    route: str
    roles: tuple[Role, ...]  # Who is shown the link. Each page decides for itself what it reveals.


SECTIONS = [
    Section(_("Home"), "home", tuple(Role)),
    Section(_("Reviews"), "queue", CASE_READERS),
    Section(_("Agreements"), "agreements", CASE_READERS),
    Section(_("Payments"), "payments", (Role.SUPERVISOR, Role.FINANCE, Role.AUDITOR)),
    Section(_("Commands"), "commands", (Role.FINANCE, Role.AUDITOR, Role.RELEASE)),
    Section(_("Sweeps"), "sweeps", (Role.SUPERVISOR, Role.AUDITOR)),
    Section(_("Recipients"), "recipients", CASE_READERS),
    Section(_("Messages"), "messages", (Role.CASEWORKER, Role.SUPERVISOR, Role.AUDITOR)),
    Section(_("Deliveries"), "deliveries", (*CASE_READERS, Role.ADMINISTRATOR)),
    Section(_("History"), "journal", (Role.SUPERVISOR, Role.AUDITOR, Role.ADMINISTRATOR)),
    Section(_("People"), "people", (Role.ADMINISTRATOR,)),
    Section(_("Offices"), "offices", (Role.ADMINISTRATOR,)),
    Section(_("Imports"), "imports", (Role.ADMINISTRATOR,)),
    Section(_("Service clients"), "clients", (Role.ADMINISTRATOR,)),
    Section(_("Policy"), "policy", (Role.ADMINISTRATOR, Role.AUDITOR)),
    Section(_("Cutover"), "cutover", tuple(Role)),
]
MAILBOX = Section(_("Demo mailbox"), "mailbox", CASE_READERS)

_path = cache(reverse)


def shell(request: HttpRequest) -> dict[str, Any]:
    if not (access := getattr(request, "access", None)):
        return {}
    sections = [*SECTIONS, MAILBOX] if settings.DEMO_MAILBOX else SECTIONS
    roles = {grant.role for grant in access.grants}
    shown = [each for each in sections if roles.intersection(each.roles)]
    here, language = request.path.split("/")[1], get_language()
    links = (_link(each.route, _path(each.route).split("/")[1] == here, language) for each in shown)
    return {
        "access": access,
        "policy": access.policy,
        "grants_digest": _access(access),
        "paused_sentence": Paused.sentence,
        "navigation": mark_safe("".join(links)),
    }


@cache
def _link(route: str, is_current: bool, language: str) -> str:
    label = next(each.label for each in [*SECTIONS, MAILBOX] if each.route == route)
    state = mark_safe(' aria-current="page"' * is_current)
    return format_html('<a href="{}"{}>{}</a>', _path(route), state, label)


def gate(request: Request) -> HttpResponse:
    response = render(request, "components/gate.html")
    response["Workbench-Access"] = _access(request.access)
    return response


def _access(access: AccessContext) -> str:
    """Return a digest of what this person may see, by which an open page knows that it changed."""
    grants = [(grant.role.value, sorted(grant.offices)) for grant in access.grants]
    return digest(repr((access.person.pk, grants, sorted(access.granted_cases))))[:16]


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    """Answers 200 while the database does, paused or not."""
    Gate.objects.get()
    return HttpResponse("ok\n", content_type="text/plain")
