from django.db.models import Exists, OuterRef, Q, QuerySet

from workbench.authority.access import AccessContext
from workbench.authority.models import Office, OfficeGrant
from workbench.authority.roles import Role
from workbench.people import caseload
from workbench.tables.identifiers import ByIdentifier


def offices_by_code() -> ByIdentifier[Office]:
    offices = Office.objects.select_related("parent").order_by("pk")
    return ByIdentifier((office.code, office) for office in offices)


def unsupervised(access: AccessContext) -> QuerySet[Office]:
    """Return the offices that have open cases and no supervisor over them."""
    supervisors = OfficeGrant.objects.over(OuterRef("pk"), Role.SUPERVISOR)
    without = Office.visible_to(access).exclude(Exists(supervisors))
    return without.filter(Exists(caseload.countable(access, Q(office=OuterRef("pk")))))
