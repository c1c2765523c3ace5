"""Queries for who can own or read a case, and for the cases that no supervisor can open."""

from django.db.models import Exists, OuterRef, QuerySet

from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, OfficeGrant, Person
from workbench.authority.roles import Role


def offices_for(access: AccessContext, code: str) -> QuerySet[Office]:
    """Return the offices where the person has the authority to take this action."""
    grants, offices = rules.grants_for(access, code), Office.objects.order_by("name", "pk")
    if any(grant.covers(None) for grant in grants):
        return offices
    return offices.filter(pk__in={pk for grant in grants for pk in grant.offices})


def staff_with_role(offices: QuerySet[Office] | Office, *roles: Role) -> QuerySet[Person]:
    """Return the enabled people who hold one of these roles over any of these offices."""
    return OfficeGrant.objects.over(offices, *roles).holders().order_by("name", "pk")


def people_let_in(case: Case) -> QuerySet[Person]:
    """Return the people who have been let into a restricted case."""
    return Person.objects.filter(casegrant__content_object=case).order_by("name", "pk")


def unsupervised_cases(access: AccessContext) -> QuerySet[Case]:
    """Return the restricted cases with no supervisor left, among those the person can take over."""
    supervisors = OfficeGrant.objects.over(OuterRef("office"), Role.SUPERVISOR).filter(
        user__casegrant__content_object=OuterRef("pk")
    )
    offices = offices_for(access, "agreement.take_over")
    return Case.objects.filter(restricted=True, office__in=offices).exclude(Exists(supervisors))
