from typing import Any

from django import template

from reviews.agreements.models import Agreement
from reviews.payments import queries
from reviews.payments.codes import STUCK, UNRESOLVED, State
from workbench.authority.offers import offer
from workbench.authority.standing import Standing

register = template.Library()

MONTHS_SHOWN = 12


@register.simple_tag
def payments_of(agreement: Agreement, standing: Standing) -> dict[str, Any]:
    """What the panel on an agreement's page shows."""
    payments = list(agreement.payments.exclude(state=State.VOID).order_by("-month", "-pk"))
    queued = list(agreement.queued_months.order_by("-month"))
    is_stuck = any(row.state in STUCK for row in queued)
    return {
        "recent": payments[:MONTHS_SHOWN],
        "earlier": payments[MONTHS_SHOWN:],
        "queued": queued,
        "adjustments": agreement.adjustments.filter(stage__in=UNRESOLVED).order_by("-month"),
        "offers": [offer(standing, "payment.recalculate", agreement)] if is_stuck else [],
        "without_finance": agreement.case.restricted
        and Agreement.objects.filter(queries.without_finance(), pk=agreement.pk).exists(),
    }
