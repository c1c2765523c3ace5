from collections.abc import Iterable
from datetime import datetime

from django import template
from django.db.models import prefetch_related_objects
from django.utils.translation import gettext

from deliveries.codes import ChannelName
from deliveries.labels import language_name
from deliveries.ledger.models import Delivery
from deliveries.ledger.repeats import known_to_have_gone
from deliveries.ledger.send_checks import as_reissued

register = template.Library()

register.filter(as_reissued)
register.filter("language_label", language_name)


@register.filter
def destination(row: Delivery) -> str:
    """Return a sentence that says where a copy from `as_reissued` would go."""
    if not (recipient := row.recipient):
        return gettext("It will go to the partner's system, %s.") % row.address
    channel, address, _obstacle = recipient.route
    return gettext("It will go to %(name)s. %(channel)s: %(address)s") % {
        "name": recipient.addressee() or recipient,
        "channel": ChannelName(channel).label,
        "address": ", ".join(address.splitlines()),
    }


@register.filter
def similar_sent_at(row: Delivery) -> datetime | None:
    """Return when a similar notice was sent, if the database that a restore replaced knew."""
    similar = known_to_have_gone().filter(case=row.case_id, kind=row.kind)
    return similar.values_list("sent_at", flat=True).first()


@register.filter
def with_findings(deliveries: Iterable[Delivery]) -> list[Delivery]:
    rows = list(deliveries)
    prefetch_related_objects(rows, "current_finding", "late_reply")
    return rows
