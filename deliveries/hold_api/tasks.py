from contextlib import suppress

from django.utils import timezone
from procrastinate.contrib.django import app

from deliveries.hold_api import store
from deliveries.hold_api.actions import EXPIRE
from deliveries.hold_api.models import Hold, HoldState
from workbench.authority.actors import SYSTEM
from workbench.authority.refusals import TryLater
from workbench.authority.transaction import authority

BATCH_SIZE = 500


@app.periodic(cron="* * * * *")
@app.task(name="deliveries.holds.tasks.expire_holds", queueing_lock="expire_holds")
def expire_holds(timestamp: int) -> None:
    """Expire overdue holds to keep their evidence current. Commands check the time themselves."""
    overdue = Hold.objects.filter(state=HoldState.LIVE, expires_at__lte=timezone.now())
    with suppress(TryLater):
        while ids := list(overdue.values_list("pk", flat=True)[:BATCH_SIZE]):
            with authority(EXPIRE, actor=SYSTEM) as current:
                Hold.lock(ids)
                store.expire_overdue(list(Hold.objects.filter(pk__in=ids)), proof=current.prove())
