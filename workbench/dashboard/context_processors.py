from typing import Any

from django.http import HttpRequest

from workbench.authority.access import AccessContext
from workbench.authority.refusals import Paused
from workbench.authority.tokens import digest
from workbench.dashboard.menu import render_menu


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
