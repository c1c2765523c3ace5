from django.db.models import Exists, OuterRef, Q, QuerySet

from deliveries.payer.codes import UNRESOLVED, CommandState, PendingClass
from deliveries.payer.config import configured_payer
from deliveries.payer.models import Command, PendingCommand
from workbench.authority.models import Gate

QUARANTINED = Q(finding=PendingClass.QUARANTINE)


def pending() -> QuerySet[PendingCommand]:
    return PendingCommand.objects.filter(stage__in=UNRESOLVED)


def unclassified(gate: Gate) -> Q:
    """Match the commands that still need a class in this pause.

    A quarantine lasts until it is lifted. Any other class holds only for unfinished own pause.
    """
    return ~QUARANTINED & ~Q(classified_in=gate.epoch) if gate.paused else Q(pk__in=[])


def reconcilable() -> Q:
    """Match the commands whose payer and client the settings still name.

    Nothing else needs checking, since a command's key, body and actor cannot change.
    """
    if (payer := configured_payer()) is None:
        return Q(pk__in=[])
    unfinished = Command.objects.filter(admission=OuterRef("pk")).exclude(state=CommandState.DONE)
    return Q(Exists(unfinished.filter(payer=payer.audience, client__in=list(payer.private_keys))))


def is_reconcilable(command: PendingCommand) -> bool:
    return pending().filter(reconcilable(), pk=command.pk).exists()
