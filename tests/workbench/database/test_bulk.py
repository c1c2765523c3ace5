import pytest
from django.core.exceptions import FieldDoesNotExist

from workbench.authority.models import Office
from workbench.database import bulk

pytestmark = pytest.mark.usefixtures("agency")


@pytest.mark.parametrize("name", ["nmae", "grants"])
def test_an_update_refuses_a_name_that_is_not_one_of_the_models_columns(name):
    with pytest.raises(FieldDoesNotExist, match=name):
        bulk.update(list(Office.objects.all()), "name", name)
