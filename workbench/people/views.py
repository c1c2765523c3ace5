from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.hashers import make_password
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Office, OfficeGrant, Person
from workbench.authority.refusals import NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.rules import grants_for
from workbench.people import caseload, invitations
from workbench.people.forms import NewPasswordForm
from workbench.people.queries import LINK_LIFETIME, grants_of, sees_staff, unsupervised
from workbench.people.rules import require_allowed
from workbench.ui.offers import offer
from workbench.ui.requests import Request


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


def offices(request: Request) -> HttpResponse:
    access = request.access
    visible = list(Office.visible_to(access).order_by("is_closed", "-level", "name"))
    staff = _count_staff(access, "content_object")
    left_behind = caseload.countable(access, caseload.unassigned()).values_list("office")
    unassigned = dict(left_behind.annotate(Count("pk")))
    without_supervisor = set(unsupervised(access).values_list("pk", flat=True))
    shown = {each.pk for each in visible}
    roots = [each for each in visible if each.parent_id not in shown]
    rows = [
        (at, depth, staff.get(at.pk, 0), unassigned.get(at.pk), at.pk in without_supervisor)
        for at, depth in _tree(roots, visible)
    ]
    offers = [offer(access, "office.add")]
    context = {"rows": rows, "sees_staff": sees_staff(access), "offers": offers}
    return render(request, "people/offices.html", context)


def _count_staff(access: AccessContext, by: str, *grants: Q) -> dict[Any, int]:
    """Count the enabled holders of these grants by one field, if this person may see staff."""
    held = OfficeGrant.objects.filter(*grants, user__is_active=True).values_list(by)
    return dict(held.annotate(Count("user", distinct=True))) if sees_staff(access) else {}


def _tree(
    tops: Sequence[Office], among: Sequence[Office], depth: int = 0
) -> Iterator[tuple[Office, int]]:
    """Yield each office with its depth, followed by the offices under it."""
    for top in tops:
        yield top, depth
        if top.level != Level.COUNTY:
            yield from _tree([o for o in among if o.parent_id == top.pk], among, depth + 1)


def office(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Office.load(access, pk)
    tree = Office.objects.filter(Q(pk=pk) | Q(parent=pk) | Q(parent__parent=pk))
    covered = list(tree.values_list("pk", flat=True))
    staff = _count_staff(access, "permission__codename", Q(content_object__in=covered))
    close_or_reopen = "office.reopen" if found.is_closed else "office.close"
    codes = ["office.set_contact", "office.rename", "office.move", close_or_reopen]
    here = Q(office__in=covered)
    context = {
        "office": found,
        "above": Office.visible_to(access).filter(children=found).first(),
        "below": found.children.order_by("is_closed", "-level", "name"),
        "staff": [(role, staff[role]) for role in Role if role in staff],
        "cases": caseload.count_at(access, covered),
        "most_counted": caseload.MAX_COUNTED,
        "unassigned": caseload.countable(access, here, caseload.unassigned()).count(),
        "sees_staff": sees_staff(access),
        "offers": [offer(access, code, found) for code in codes],
    }
    return render(request, "people/office.html", context)
