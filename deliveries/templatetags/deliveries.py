from collections.abc import Iterable
from datetime import datetime

from django import template
from django.db.models import prefetch_related_objects

from deliveries.attention import rules
from deliveries.labels import language_name
from deliveries.ledger.models import Delivery
from deliveries.ledger.repeats import known_to_have_gone

register = template.Library()

register.filter(rules.destination)
register.filter(rules.as_reissued)
register.filter("language_label", language_name)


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
