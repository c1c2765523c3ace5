"""How each agreement's monthly payment compares with the month before's, in amount and payee."""

from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Case, F, FilteredRelation, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from reviews.agreements.models import Agreement
from reviews.payments.codes import Difference
from reviews.payments.filters import in_short_list, of_visible_cases
from reviews.payments.models import Payment, live_monthly
from reviews.payments.queries import sum_of
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months

ZERO = Value(Decimal(0))
_SAME_PAYEE = Q(this__payee_id=F("last__payee_id"))
# Each is a condition on an agreement's payments for `this` month and the `last`.
CONDITIONS = {
    Difference.NEW: Q(this__id__isnull=False, last__id=None),
    Difference.STOPPED: Q(this__id=None, last__id__isnull=False),
    Difference.MORE: _SAME_PAYEE & Q(this__amount__gt=F("last__amount")),
    Difference.LESS: _SAME_PAYEE & Q(this__amount__lt=F("last__amount")),
    Difference.PAYEE: Q(this__payee_id__gt=F("last__payee_id"))
    | Q(this__payee_id__lt=F("last__payee_id")),
}


def differing(access: AccessContext, month: date) -> QuerySet[Agreement]:
    """Return the agreements that differ, each with `how`, both payments and the `change`."""
    agreements: QuerySet[Agreement] = (
        _with_both_payments(access, month)
        .annotate(
            change=Coalesce("this__amount", ZERO) - Coalesce("last__amount", ZERO),
            how=Case(*(When(test, then=Value(how.value)) for how, test in CONDITIONS.items())),
        )
        .filter(how__isnull=False)
    )
    return agreements


def of_kind(access: AccessContext, month: date, how: Difference) -> Q:
    """Match the agreements that differ in this way."""
    return in_short_list(_with_both_payments(access, month).filter(CONDITIONS[how]).values("pk"))


def count(access: AccessContext, month: date) -> str:
    """Return how many agreements differ, as a tab shows it: "12" or "99+"."""
    found = differing(access, month)[:100].count()
    return "99+" if found > 99 else str(found)


def net_change(access: AccessContext, month: date) -> Decimal:
    """Return how much more the month's monthly payments come to than the month before's."""
    payments = Payment.visible_to(access).filter(live_monthly())
    this, last = (sum_of(payments.filter(month=each)) for each in (month, add_months(month, -1)))
    return this.total - last.total


def _with_both_payments(access: AccessContext, month: date) -> QuerySet[Any]:
    this, last = (
        FilteredRelation("payments", condition=Q(payments__month=each) & live_monthly("payments__"))
        for each in (month, add_months(month, -1))
    )
    return Agreement.objects.filter(of_visible_cases(access, "pk")).annotate(this=this, last=last)
