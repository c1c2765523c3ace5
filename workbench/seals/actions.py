from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind


class SealJournal(Action[None]):
    """Adds a seal. It writes no entry, since that entry would need a seal of its own."""

    code = "journal.seal"
    done = _("History sealed")
    open_to = (ActorKind.SYSTEM, ActorKind.HOST)
    allowed_during_pause = True  # What is done during a pause needs sealing as much as anything.


class RecordVerification(Action[None]):
    """Stores what a verification found. The journal that it checked is left as it was."""

    code = "journal.verify"
    done = _("History verified")
    open_to = (ActorKind.SYSTEM, ActorKind.HOST)
    allowed_during_pause = True
