from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind


class Claim(Action[None]):
    code = "delivery.claim"
    done = _("Messages claimed")
    open_to = (ActorKind.SYSTEM,)
    finds_by_key = True


class Finish(Action[None]):
    """Records the results of calls that were in flight, so it is allowed during a pause."""

    code = "delivery.finish"
    done = _("Outcomes recorded")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = finds_by_key = True


class Bounce(Action[None]):
    """Records a bounce for an address that the mail server said does not exist."""

    code = "delivery.bounce"
    done = _("Bounces recorded")
    open_to = (ActorKind.SYSTEM,)
