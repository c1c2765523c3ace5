from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind


class Remind(Action[Agreement]):
    code = "reminder.prepare"
    done = _("Scheduled notice prepared")
    open_to = (ActorKind.SYSTEM,)
    notifies = True
