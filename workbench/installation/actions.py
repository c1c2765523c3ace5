from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind


class Install(Action[None]):
    code = "install"
    done = _("Installed")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = True
