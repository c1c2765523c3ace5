"""What a service client may do. Administrators' actions are in `clients`."""

from typing import ClassVar

from django.utils.translation import gettext_lazy as _

import deliveries.hold_api.clients.actions  # noqa: F401 (registers them)
from deliveries.hold_api.callers import CallerAccess
from deliveries.hold_api.models import Hold
from deliveries.protocol.wire import Operation
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.refusals import NotPermitted

EXPIRE = "hold.expire"


class Served(Action[Hold | None]):
    operation: ClassVar[Operation]
    open_to = (ActorKind.SERVICE,)
    finds_by_key = True

    def check(self, access: AccessContext, hold: Hold | None, grant: Grant | None) -> None:
        if not isinstance(access, CallerAccess):
            raise NotPermitted
        access.caller.require(self.operation.scope)
        if self.operation != Operation.CREATE:
            access.caller.require_reach(hold, self.operation.scope)


class Create(Served):
    operation = Operation.CREATE
    code = operation.value
    done = _("Hold created")


class Release(Served):
    operation = Operation.RELEASE
    code = operation.value
    done = _("Hold released")


class Bind(Served):
    operation = Operation.BIND
    code = operation.value
    done = _("Hold bound")


class Settle(Served):
    operation = Operation.SETTLE
    code = operation.value
    done = _("Intent settled as noncommit")


class Expire(Action[Hold]):
    code = EXPIRE
    done = _("Hold expired")
    open_to = (ActorKind.SYSTEM,)
