"""Who can own a case, who can read it, and which cases nobody can look after."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, OfficeGrant, Person
from workbench.authority.roles import Level, Role


def offices_for(access: AccessContext, code: str) -> QuerySet[Office]:
    """Where they hold the authority for an action."""
    grants, offices = rules.grants_for(access, code), Office.objects.order_by("name", "pk")
    if any(grant.covers(None) for grant in grants):
        return offices
    return offices.filter(pk__in={pk for grant in grants for pk in grant.offices})


def staff_over(offices: QuerySet[Office] | Office, *roles: Role) -> QuerySet[Person]:
    """Those who can use one of the roles in any of the offices."""
    held = grants_over(offices, *roles)
    return Person.objects.filter(is_active=True, pk__in=held.values("user")).order_by("name", "pk")


def grants_over(offices: QuerySet[Office] | Office, *roles: Role) -> QuerySet[OfficeGrant]:
    some = Office.objects.filter(pk=offices.pk) if isinstance(offices, Office) else offices
    over = Office.objects.filter(
        Q(pk__in=some) | Q(pk__in=some.values("parent")) | Q(level=Level.STATE)
    )
    return OfficeGrant.objects.filter(content_object__in=over, permission__codename__in=roles)


def people_let_in(case: Case) -> QuerySet[Person]:
    return Person.objects.filter(casegrant__content_object=case).order_by("name", "pk")


def stranded(access: AccessContext) -> QuerySet[Case]:
    """Restricted cases in their reach whose last supervisor has left or lost the role."""
    supervisors = OfficeGrant.objects.filter(
        Q(content_object=OuterRef("office"))
        | Q(content_object=OuterRef("office__parent"))
        | Q(content_object__level=Level.STATE),
        permission__codename=Role.SUPERVISOR,
        user__is_active=True,
        user__casegrant__content_object=OuterRef("pk"),
    )
    offices = offices_for(access, "agreement.take_over")
    return Case.objects.filter(restricted=True, office__in=offices).exclude(Exists(supervisors))
