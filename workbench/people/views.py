from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.hashers import make_password
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.authority.refusals import NotPermitted
from workbench.authority.roles import Role
from workbench.authority.rules import grants_for
from workbench.people import caseload, invitations, listing
from workbench.people.allowlist import require_allowed
from workbench.people.forms import NewPasswordForm
from workbench.people.queries import LINK_LIFETIME, grants_of
from workbench.ui.lists import list_page
from workbench.ui.offers import offer
from workbench.ui.requests import Request


def people(request: Request) -> HttpResponseBase:
    access = request.access
    staff = listing.staff(access, role=request.GET.get("role", "").strip())
    return list_page(request, staff, listing.rows)


def person(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Person.load(access, pk)
    link_ends_at = found.invited_at + LINK_LIFETIME if found.invited_at else access.now
    context = {
        "person": found,
        "grants": [
            (Role(held.permission.codename).label, held.content_object) for held in grants_of(found)
        ],
        "link_ends_at": found.invitation and link_ends_at > access.now and link_ends_at,
        "left_behind": caseload.by_office(access, Q(owner=found), caseload.unassigned()),
        "offers": [offer(access, code, found) for code in _actions_on(found, access)],
    }
    return render(request, "people/person.html", context)


def _actions_on(found: Person, access: AccessContext) -> list[str]:
    """Return the codes of the actions to offer on this person's page."""
    if found == access.person:
        return ["account.password", *(["grant.add"] if access.holds(Role.ADMINISTRATOR) else [])]
    if not found.is_active:
        return ["person.enable", "person.edit", "grant.revoke"]
    giving = ["grant.add", "grant.release"] if access.gate.paused else ["grant.add"]
    return [*giving, "grant.revoke", "person.edit", "account.invite", "person.disable"]


def link(request: Request, pk: int) -> HttpResponse:
    """Show a new password link once, and only in the session that made it."""
    found = Person.load(request.access, pk)
    if not grants_for(request.access, "account.invite"):
        raise NotPermitted
    new_link, seen = invitations.link_made_by(request.actor, found), f"link seen {pk}"
    if not new_link or request.session.get(seen) == found.invitation:
        return render(request, "people/link.html", {"person": found})
    request.session[seen] = found.invitation
    return render(request, "people/link.html", {"person": found, "link": new_link})


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    form = NewPasswordForm(request.POST if request.method == "POST" else None)
    form.subject = invitations.invited(token)
    require_allowed(form.subject)
    if request.user.is_authenticated and request.user != form.subject:
        raise NotPermitted(_("This link is for someone else, and you are signed in as yourself."))
    if form.is_valid():
        invitations.accept(token, hashed_password=make_password(form.cleaned_data["password"]))
        messages.success(request, _("Your password is set. Sign in with it."))
        return redirect("account_login")
    return render(
        request, "people/invitation.html", {"form": form}, status=422 if form.errors else 200
    )
