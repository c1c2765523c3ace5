from django.db.models import Exists, OuterRef, Q, QuerySet

from deliveries.payer.codes import UNRESOLVED, CommandState, PendingClass
from deliveries.payer.config import configured_payer
from deliveries.payer.models import Command, PendingCommand
from workbench.authority.models import Gate

QUARANTINED = Q(finding=PendingClass.QUARANTINE)


def pending() -> QuerySet[PendingCommand]:
    return PendingCommand.objects.filter(stage__in=UNRESOLVED)


def unclassified(gate: Gate) -> Q:
    """A quarantine stands until it is lifted. Any other class holds only for its own pause."""
    return ~QUARANTINED & ~Q(classified_in=gate.epoch) if gate.paused else Q(pk__in=[])


def reconcilable() -> Q:
    """Its key, body and actor are pinned, so only the other end's identity can have changed."""
    if (payer := configured_payer()) is None:
        return Q(pk__in=[])
    its = Command.objects.filter(admission=OuterRef("pk")).exclude(state=CommandState.DONE)
    return Q(Exists(its.filter(payer=payer.audience, client__in=list(payer.private_keys))))
