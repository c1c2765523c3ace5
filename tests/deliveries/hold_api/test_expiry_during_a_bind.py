from datetime import timedelta
from functools import partial

import time_machine
from django.utils import timezone

from deliveries.hold_api.models import Hold, Receipt
from tests.support.holds import said
from tests.support.races import in_background, other_connection, wait_for_waiters


def test_a_hold_that_expires_while_its_bind_commits_keeps_its_reference(creator, binder):
    hold = creator.hold()
    with other_connection() as other:
        # The bind has been decided by the time that it waits to store its receipt.
        other.execute(f"LOCK {Receipt._meta.db_table} IN SHARE MODE")
        bind = in_background(partial(binder.bind, hold))
        wait_for_waiters(1)
        with time_machine.travel(timezone.now() + timedelta(hours=1)):
            second = in_background(creator.create)
            wait_for_waiters(2)
            other.commit()
            answers = said(bind.result()), said(second.result())

    assert answers == ((200, "bound"), (409, "reference-taken"))
    assert Hold.objects.get().state == "bound"
