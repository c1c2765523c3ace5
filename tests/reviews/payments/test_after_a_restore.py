import pytest
from django.urls import reverse

from tests.support import payments
from tests.support.desk import Desk
from tests.support.restores import paid, reopen, restored, table

pytestmark = pytest.mark.usefixtures("agency")


def listed_as_paid(agreement):
    restore, file = restored(), table(paid(agreement, payments.month()))
    Desk("finance").open("restore.list_paid", restore).send(file=file, total="600")
    reopen(restore)


def test_a_payment_that_a_restore_forgot_says_so_in_its_history():
    (agreement,) = payments.calculated()
    listed_as_paid(agreement)

    assert "A check after a restore" in Desk("finance").read(payments.payment(agreement))


def test_a_file_that_is_refused_is_not_recorded_as_downloaded():
    (agreement,) = payments.calculated()
    batch = payments.released()
    listed_as_paid(agreement)
    finance = Desk("finance")

    assert finance.get(reverse("batch_file", args=[batch.pk])).status_code == 409
    assert "File downloaded" not in finance.read(batch)
