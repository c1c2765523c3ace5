"""These functions pause the workbench from the command line."""

import time

from cutover.inventory.queries import in_flight
from cutover.releases import store
from cutover.releases.models import Release
from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.payer import attempts
from deliveries.sending import transactions
from workbench.authority.actors import HOST
from workbench.authority.transaction import authority

POLL_SECONDS = 0.1


def pause_as_host(reason: str) -> Release:
    with authority("cutover.pause", actor=HOST) as current:
        return store.pause(proof=current.prove(), reason=reason)


def wait_until_drained() -> None:
    """Return once nothing is in flight, and every receipt has been recorded."""
    while in_flight():
        time.sleep(POLL_SECONDS)
        # In case no worker is left to do it.
        transactions.expire_leases()
        attempts.end_expired_leases()
    # A worker would close these a moment later, after the pause had been reported.
    while Delivery.objects.filter(state=DeliveryState.DELIVERED).exists():
        transactions.audit()
