"""The actions that a service client takes through the API, and the expiry of holds."""

from typing import ClassVar

from django.utils.translation import gettext_lazy as _

from deliveries.clients.authentication import Caller
from deliveries.hold_api.models import Hold
from deliveries.hold_api.queries import CallerAccess
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Operation, Scope
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.refusals import NotPermitted
from workbench.authority.scope import Grant

EXPIRE = "hold.expire"


def require_own_hold(caller: Caller, hold: Hold | None, scope: Scope) -> Hold:
    """Return the hold if the caller may use it. Anyone else's is refused as if it did not exist."""
    if hold is None or hold.organization_id != caller.organization_id:
        raise ProblemError(ProblemKind.NOT_FOUND)
    if scope == Scope.CREATE and hold.client_id != caller.client_id:
        raise ProblemError(ProblemKind.NOT_FOUND)
    return hold


class ClientAction(Action[Hold | None]):
    operation: ClassVar[Operation]
    open_to = (ActorKind.SERVICE,)
    finds_by_key = True

    def check(self, access: AccessContext, hold: Hold | None, grant: Grant | None) -> None:
        if not isinstance(access, CallerAccess):
            raise NotPermitted
        access.caller.require_scope(self.operation.scope)
        if self.operation != Operation.CREATE:
            require_own_hold(access.caller, hold, self.operation.scope)


class Create(ClientAction):
    operation = Operation.CREATE
    code = operation.value
    done = _("Hold created")


class Release(ClientAction):
    operation = Operation.RELEASE
    code = operation.value
    done = _("Hold released")


class Bind(ClientAction):
    operation = Operation.BIND
    code = operation.value
    done = _("Hold bound")


class Settle(ClientAction):
    operation = Operation.SETTLE
    code = operation.value
    done = _("Intent settled as noncommit")


class Expire(Action[Hold]):
    code = EXPIRE
    done = _("Hold expired")
    open_to = (ActorKind.SYSTEM,)
