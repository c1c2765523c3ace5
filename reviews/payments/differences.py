"""How each agreement's monthly payment compares with the month before's, in amount and payee."""

from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Case, Exists, F, FilteredRelation, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from reviews.agreements.models import Agreement
from reviews.payments.codes import Difference, PaymentKind, PaymentState
from reviews.payments.filters import among, seen
from reviews.payments.queries import monthly, sum_of
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months

NOTHING = Value(Decimal(0))


def listed(access: AccessContext, month: date) -> QuerySet[Agreement]:
    """The agreements that differ, each with `how`, both payments and the `change`."""
    return (
        Agreement.visible_to(access)
        .annotate(
            this=_payment_for(month),
            last=_payment_for(add_months(month, -1)),
            change=Coalesce("this__amount", NOTHING) - Coalesce("last__amount", NOTHING),
            how=Case(
                When(this__id=None, last__id=None, then=Value("")),
                When(last__id=None, then=Value(Difference.NEW)),
                When(this__id=None, then=Value(Difference.STOPPED)),
                When(this__payee_id__gt=F("last__payee_id"), then=Value(Difference.PAYEE)),
                When(this__payee_id__lt=F("last__payee_id"), then=Value(Difference.PAYEE)),
                When(change__gt=0, then=Value(Difference.MORE)),
                When(change__lt=0, then=Value(Difference.LESS)),
                default=Value(""),
            ),
        )
        .exclude(how="")
    )


def only(access: AccessContext, month: date, how: Difference) -> Q:
    """The same as `how` in `listed`, but read from the payments' index alone."""
    return among(_ids(access, month, how))


def count(access: AccessContext, month: date) -> str:
    """As a tab counts: "12", or "99+"."""
    # Changes of amount come first, since the search for them is the one that can stop early.
    kinds = sorted(Difference, key=lambda how: how not in (Difference.MORE, Difference.LESS))
    first, *rest = (_ids(access, month, how)[:100] for how in kinds)
    found = len(first.union(*rest, all=True)[:100])
    return "99+" if found > 99 else str(found)


def net_change(access: AccessContext, month: date) -> Decimal:
    this, last = (monthly(add_months(month, by)).filter(seen(access)) for by in (0, -1))
    return sum_of(this).total - sum_of(last).total


def _ids(access: AccessContext, month: date, how: Difference) -> QuerySet[Any, Any]:
    one, other = monthly(month), monthly(add_months(month, -1))
    if how == Difference.STOPPED:
        one, other = other, one
    other = other.filter(agreement=OuterRef("agreement"))
    same_payee, amount = Q(payee_id=OuterRef("payee_id")), OuterRef("amount")
    differs = {
        Difference.MORE: Exists(other.filter(same_payee, amount__lt=amount)),
        Difference.LESS: Exists(other.filter(same_payee, amount__gt=amount)),
        Difference.PAYEE: Exists(other.exclude(same_payee)),
    }.get(how, ~Exists(other))
    return one.filter(seen(access), differs).values("agreement")


def _payment_for(month: date) -> FilteredRelation:
    live = Q(payments__kind=PaymentKind.MONTHLY) & ~Q(payments__state=PaymentState.VOID)
    return FilteredRelation("payments", condition=Q(payments__month=month) & live)
