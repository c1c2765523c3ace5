"""When a row may take a finding, be reissued or be closed. Each check raises its refusal."""

from collections.abc import Iterator

from django.conf import settings
from django.utils.translation import gettext as _

from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import OBSOLETE, ChannelName, DeliveryState, Obstacle
from deliveries.ledger import send_checks
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import (
    LATE_RECEIPT,
    MAY_HAVE_GONE,
    NOT_SENT,
    RECEIPTED,
    arrived,
    disabled_endpoints,
)
from workbench.authority.access import AccessContext
from workbench.authority.refusals import Conflict


def check_finding(row: AnnotatedDelivery) -> None:
    if row.state in NOT_SENT:
        raise Conflict(_("It is known not to have gone, so there is nothing to find."))
    if row.state not in MAY_HAVE_GONE:
        raise Conflict(_("It has not been sent yet."))


def possible_findings(row: AnnotatedDelivery) -> list[bool]:
    """Return the values of `arrived` that differ from what is already known."""
    if row.never_went is not None:
        return [row.never_went]
    return [False] if row.state in RECEIPTED else [True, False]


def check_reissue(row: AnnotatedDelivery, access: AccessContext) -> None:
    if row.state == DeliveryState.LEGACY_UNKNOWN:
        raise Conflict(_("An older claim has no text. Reissue the notice that it stopped."))
    _check_not_gone(row)
    if row.state == DeliveryState.UNKNOWN and not row.never_went:
        raise Conflict(_("It may have arrived. It needs a finding that it did not."))
    if row.late_state == DeliveryState.DELIVERED:
        raise Conflict(_("The provider's receipt for it came late, so it did go."))
    earlier = Delivery.objects.filter(pk__in=list(_predecessors(row)))
    if row.predecessor_id and earlier.filter(arrived() | LATE_RECEIPT).exists():
        raise Conflict(_("An earlier issue of it is now known to have arrived."))
    if why := _obstacle_now(row, access):
        raise Conflict(_("It cannot be sent: %s.") % Obstacle(why).label)
    if row.channel == ChannelName.WEBHOOK and (
        row.address not in settings.WEBHOOKS or disabled_endpoints().filter(name=row.address)
    ):
        raise Conflict(_("Its endpoint is disabled, or no longer set up."))


def check_closure(row: AnnotatedDelivery) -> None:
    if row.state == DeliveryState.LEGACY_UNKNOWN:
        raise Conflict(_("An older claim does not need attention."))
    _check_not_gone(row)
    if row.is_closed:
        raise Conflict(_("It is already closed."))


def destination(row: Delivery) -> str:
    """Return a sentence that says where a copy from `as_reissued` would go."""
    if not (recipient := row.recipient):
        return _("It will go to the webhook endpoint %s.") % row.address
    channel, address, _obstacle = recipient.route
    return _("It will go to %(name)s. %(channel)s: %(address)s") % {
        "name": recipient.addressee() or recipient,
        "channel": ChannelName(channel).label,
        "address": ", ".join(address.splitlines()),
    }


def as_reissued(row: Delivery, access: AccessContext) -> Delivery:
    """Return an unsaved copy with the words and the address that a reissue would have."""
    return send_checks.as_of_now([row], access)[row.pk]


def _check_not_gone(row: AnnotatedDelivery) -> None:
    if row.reissued_as:
        raise Conflict(_("It has already been reissued."))
    if row.state in (DeliveryState.PREPARED, DeliveryState.SENDING):
        raise Conflict(_("It is still on its way."))
    if row.never_went is False:
        raise Conflict(_("It was found to have arrived."))
    if row.state in RECEIPTED and not row.never_went:
        raise Conflict(_("It was delivered."))


def _obstacle_now(row: AnnotatedDelivery, access: AccessContext) -> str:
    """Return the obstacle that a reissue would meet, or a blank."""
    if row.obstacle in OBSOLETE:
        return row.obstacle
    again = as_reissued(row, access)
    # After a merge, an older claim stays with the record that the row was first addressed to.
    claimed = send_checks.older_claim_obstacles([row]) if again.recipient != row.recipient else {}
    if why := (claimed | send_checks.obstacles([again], access)).get(row.pk):
        return why
    return send_checks.length_obstacle(again, again.channel)


def _predecessors(row: Delivery) -> Iterator[int]:
    while row.predecessor:
        row = row.predecessor
        yield row.pk
