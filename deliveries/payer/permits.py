"""Which commands the service may carry on with now."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Exists, OuterRef, Q, QuerySet

from deliveries.payer.codes import CommandState, PendingClass
from deliveries.payer.models import Admission, Command
from deliveries.payer.queries import month_is_blocked
from deliveries.protocol.wire import Operation
from workbench.authority.actors import SYSTEM
from workbench.authority.hints import Hint
from workbench.authority.models import Gate
from workbench.authority.transaction import Transaction, authority

RECOVER = "command.recover"
# Release staff see no case, and so hear no hint about an admission.
NEWS = Hint("pendingcommand")

_ITS = Admission.objects.filter(pk=OuterRef("admission"))


def allowed(commands: QuerySet[Command], gate: Gate) -> QuerySet[Command]:
    """None in quarantine, no bind in a blocked month and, in a pause, only those named in it."""
    unsent_bind = Q(operation=Operation.BIND.value, state=CommandState.WAITING)
    commands = commands.filter(
        ~Exists(_ITS.filter(finding=PendingClass.QUARANTINE)),
        ~unsent_bind | ~Exists(_ITS.filter(month_is_blocked())),
    )
    if not gate.paused:
        return commands
    return commands.filter(Q(named_in=gate.epoch) | Exists(_ITS.filter(named_in=gate.epoch)))


@contextmanager
def service(code: str, gate: Gate) -> Iterator[Transaction]:
    """The transaction for work that was found under this gate. Ask `allowed` again inside it."""
    with authority(RECOVER if gate.paused else code, actor=SYSTEM) as current:
        if gate.paused:
            current.journal.hints.add(NEWS)
        yield current
