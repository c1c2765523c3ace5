"""The actions on a recipient that have no form, because other changes set them off."""

from typing import ClassVar

from django.utils.translation import gettext_lazy as _

from deliveries.recipients.models import Recipient
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind


class Renew(Action[Recipient]):
    """Reissues waiting notices to the same address, after another action changed the epoch."""

    code = "recipient.renew"
    done = _("Waiting notices updated")
    subject = Recipient
    open_to: ClassVar[tuple[ActorKind, ...]] = (ActorKind.PERSON,)
    notifies = True


class FollowAddress(Renew):
    """Applies a block on an address to a record that has it, in whichever office that is."""

    code = "recipient.follow_address"
    done = _("Updated to match what was recorded about this address")
    open_to = (ActorKind.PERSON, ActorKind.SYSTEM)


class FollowDecision(Renew):
    """Records on the caregiver what a decision on their agreement says about their death."""

    code = "recipient.follow_decision"
    done = _("Changed by a decision on an agreement")


class FollowMerge(Renew):
    """Closes the duplicate record in a merge."""

    code = "recipient.follow_merge"
    done = _("Merged into another record")
