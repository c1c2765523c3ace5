"""The actions that a service client takes through the API, and the expiry of holds."""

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
    open_to = (ActorKind.SERVICE,)
    finds_by_key = True

    def check(self, access: AccessContext, hold: Hold | None, grant: Grant | None) -> None:
        if not isinstance(access, CallerAccess):
            raise NotPermitted
        scope = Operation(self.code).scope
        access.caller.require_scope(scope)
        if self.code != Operation.CREATE:
            require_own_hold(access.caller, hold, scope)


class Create(ClientAction):
    code = Operation.CREATE.value
    done = _("Payment reserved")


class Release(ClientAction):
    code = Operation.RELEASE.value
    done = _("Reservation canceled")


class Bind(ClientAction):
    code = Operation.BIND.value
    done = _("Reservation confirmed")


class Settle(ClientAction):
    code = Operation.SETTLE.value
    done = _("Final answer given: not confirmed")


class Expire(Action[Hold]):
    code = EXPIRE
    done = _("Reservation expired")
    open_to = (ActorKind.SYSTEM,)
