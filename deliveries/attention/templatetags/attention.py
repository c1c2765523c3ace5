from collections.abc import Iterable

from django import template
from django.db.models import prefetch_related_objects

from deliveries.attention import rules
from deliveries.ledger.models import Delivery

register = template.Library()

register.filter(rules.destination)
register.filter(rules.as_reissued)


@register.filter
def with_verdicts(deliveries: Iterable[Delivery]) -> list[Delivery]:
    rows = list(deliveries)
    prefetch_related_objects(rows, "verdict", "late_reply")
    return rows
