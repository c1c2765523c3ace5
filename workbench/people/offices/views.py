from collections.abc import Iterator, Sequence

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from workbench.authority.access import AccessContext
from workbench.authority.models import Office, OfficeGrant
from workbench.authority.roles import Level, Role
from workbench.people import caseload
from workbench.people.offices.queries import unsupervised
from workbench.people.queries import sees_staff
from workbench.ui.offers import offer
from workbench.ui.requests import Request


def offices(request: Request) -> HttpResponse:
    access = request.access
    visible = list(Office.visible_to(access).order_by("is_closed", "-level", "name"))
    held = _countable_grants(access)
    staff = dict(held.values_list("content_object").annotate(Count("user", distinct=True)))
    left_behind = caseload.countable(access, caseload.unassigned()).values_list("office")
    unassigned = dict(left_behind.annotate(Count("pk")))
    without_supervisor = set(unsupervised(access).values_list("pk", flat=True))
    shown = {each.pk for each in visible}
    roots = [each for each in visible if each.parent_id not in shown]
    context = {
        "rows": [
            (
                each,
                depth,
                staff.get(each.pk, 0),
                unassigned.get(each.pk),
                each.pk in without_supervisor,
            )
            for each, depth in _tree(roots, visible)
        ],
        "sees_staff": sees_staff(access),
        "offers": [offer(access, "office.add")],
    }
    return render(request, "people/offices.html", context)


def _countable_grants(access: AccessContext) -> QuerySet[OfficeGrant]:
    held = OfficeGrant.objects.filter(user__is_active=True)
    return held if sees_staff(access) else held.none()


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
    held = _countable_grants(access).filter(content_object__in=covered)
    staff = dict(held.values_list("permission__codename").annotate(Count("user", distinct=True)))
    codes = ["office.rename", "office.move", "office.reopen" if found.is_closed else "office.close"]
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
