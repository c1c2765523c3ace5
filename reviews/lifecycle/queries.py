"""Queries for the months that a change to an agreement can still affect."""

from datetime import date

from reviews.agreements.models import Agreement
from reviews.payments.codes import PaymentState
from workbench.authority.clock import add_months


def released_months(agreement: Agreement, *, since: date = date.min) -> list[date]:
    """Return the months, in order, for which a payment has gone to the bank."""
    released = agreement.payments.filter(
        month__gte=since.replace(day=1), state__in=[PaymentState.RELEASED, PaymentState.DISBURSED]
    )
    return list(released.dates("month", "month"))


def earliest_handover_month(agreement: Agreement, today: date) -> date:
    """Return the agreement's first month, or that of its last change of caregiver."""
    handovers = agreement.handovers.values_list("first_month", flat=True)
    return max([min(agreement.start_date, today).replace(day=1), *handovers])


def first_unreleased_month(agreement: Agreement, today: date) -> date:
    """Return the earliest month that can still be given to another payee."""
    earliest = earliest_handover_month(agreement, today)
    released = released_months(agreement, since=earliest)
    return add_months(released[-1], 1) if released else earliest
