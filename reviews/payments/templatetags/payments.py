from typing import Any

from django import template

from reviews.agreements.models import Agreement
from reviews.payments import columns, queries
from reviews.payments.calculation import balances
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
from workbench.authority.policy import Policy
from workbench.ui.columns import badge
from workbench.ui.offers import offer

register = template.Library()

MONTHS_SHOWN = 12


@register.simple_tag
def position_of(payment: Payment) -> str:
    """Return the badge of a payment that came from `queries.with_status`."""
    return badge(columns.POSITIONS[payment.position], columns.TONES.get(payment.position, "plain"))


@register.simple_tag
def payee_of(adjustment: Adjustment, policy: Policy) -> dict[str, Any] | None:
    """Return whom a reissue names or, while it awaits approval, whom a top-up would pay."""
    if adjustment.recipient and adjustment.stage != AdjustmentStage.SUPERSEDED:
        recipient, payee_id = adjustment.recipient, adjustment.payee_id
    elif adjustment.stage == AdjustmentStage.PROPOSED and adjustment.resolution in PAYING:
        recipient, payee_id = balances.read([adjustment.pair], policy)[0].paid_to
    else:
        return None
    return {"recipient": recipient, "payee_id": payee_id}


@register.simple_tag
def payments_of(agreement: Agreement, access: AccessContext) -> dict[str, Any]:
    """What the panel on an agreement's page shows."""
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
        "without_finance": agreement.case.restricted
        and Agreement.objects.filter(queries.without_finance(), pk=agreement.pk).exists(),
    }
