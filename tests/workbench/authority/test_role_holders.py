import pytest
from django.db.models import Exists, OuterRef

from tests.support import cast
from workbench.authority.models import Office, OfficeGrant, Person
from workbench.authority.roles import Role

pytestmark = pytest.mark.usefixtures("agency")


def supervisors_over(office):
    holders = OfficeGrant.objects.over(office, Role.SUPERVISOR).holders()
    return set(holders.values_list("username", flat=True))


def test_a_role_is_held_over_an_office_from_it_and_from_above():
    assert supervisors_over(Office.objects.get(code="ALDER")) == cast.SUPERVISORS
    assert supervisors_over(Office.objects.get(code="R-N")) == cast.REGIONAL_SUPERVISORS
    assert supervisors_over(Office.objects.get(code="STATE")) == {"state.lead"}
    assert supervisors_over(None) == {"state.lead"}


def test_several_offices_give_whoever_holds_the_role_over_any_of_them():
    offices = Office.objects.filter(code__in=["BIRCH", "CEDAR"])
    assert supervisors_over(offices) == cast.REGIONAL_SUPERVISORS | {"outsider", "dual"}


def test_the_office_can_come_from_an_outer_query_at_any_depth():
    near = OfficeGrant.objects.over(OuterRef("pk")).filter(user__username="regional")
    far = OfficeGrant.objects.over(OuterRef(OuterRef("pk"))).filter(user=OuterRef("pk"))
    for holders in (near, Person.objects.filter(Exists(far), username="regional")):
        codes = Office.objects.filter(Exists(holders)).values_list("code", flat=True)
        assert set(codes) == {"R-N", "ALDER", "BIRCH"}
