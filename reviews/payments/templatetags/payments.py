from typing import Any

from django import template

from reviews.agreements.models import Agreement
from reviews.payments import columns, queries
from reviews.payments.calculation.balances import Payee, payee_for
from reviews.payments.codes import (
    PAYING,
    RECOVERING,
    STUCK,
    UNRESOLVED,
    AdjustmentStage,
    PaymentState,
)
from reviews.payments.models import Adjustment, Payment
from workbench.authority.access import AccessContext
from workbench.ui.columns import badge
from workbench.ui.offers import offer

register = template.Library()

MONTHS_SHOWN = 12


@register.simple_tag
def payment_status(payment: Payment) -> str:
    """Return the badge of a payment that came from `queries.with_status`."""
    tone = columns.STATUS_TONES.get(payment.status, "plain")
    return badge(columns.STATUS_LABELS[payment.status], tone)


@register.simple_tag
def payee_of(adjustment: Adjustment) -> Payee | None:
    """Return whom a reissue names or, while it awaits approval, whom a top-up would pay."""
    if adjustment.recipient and adjustment.stage != AdjustmentStage.SUPERSEDED:
        return Payee(adjustment.recipient, adjustment.payee_id)
    if adjustment.stage == AdjustmentStage.PROPOSED and adjustment.resolution in PAYING:
        return payee_for(adjustment.agreement, adjustment.month)
    return None


@register.simple_tag
def payments_of(agreement: Agreement, access: AccessContext) -> dict[str, Any]:
    """Return what the payments panel on an agreement's page shows."""
    live = agreement.payments.exclude(state=PaymentState.VOID).order_by("-month", "-pk")
    payments = list(queries.with_status(live))
    queued = list(agreement.queued_months.order_by("-month"))
    unfinished = agreement.adjustments.filter(status__in=[*UNRESOLVED, *RECOVERING])
    is_stuck = any(row.state in STUCK for row in queued)
    return {
        "recent": payments[:MONTHS_SHOWN],
        "earlier": payments[MONTHS_SHOWN:],
        "queued": queued,
        "adjustments": unfinished.order_by("-month"),
        "offers": [offer(access, "payment.recalculate", agreement)] if is_stuck else [],
        "closed_to_finance": agreement.case.restricted
        and Agreement.objects.filter(queries.closed_to_finance(), pk=agreement.pk).exists(),
    }
