from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import (
    Case,
    Count,
    DateField,
    Exists,
    F,
    FilteredRelation,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Cast, Coalesce

from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments import blockers
from reviews.payments.calculation import balances
from reviews.payments.calculation.proration import last_day_of
from reviews.payments.codes import PAID_OR_TO_PAY, Difference, PaymentState
from reviews.payments.filters import in_short_list, of_visible_cases
from reviews.payments.models import Month, Payment, QueuedMonth, live_monthly
from reviews.payments.queries import Sums, sum_of, unopened
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months

ZERO = Value(Decimal(0))
_SAME_PAYEE = Q(this__payee_id=F("last__payee_id"))
# Each difference is a condition on an agreement's payments for `this` month and the `last`.
DIFFERENCES = {
    Difference.NEW: Q(this__id__isnull=False, last__id=None),
    Difference.STOPPED: Q(this__id=None, last__id__isnull=False),
    Difference.MORE: _SAME_PAYEE & Q(this__amount__gt=F("last__amount")),
    Difference.LESS: _SAME_PAYEE & Q(this__amount__lt=F("last__amount")),
    Difference.PAYEE: Q(this__payee_id__gt=F("last__payee_id"))
    | Q(this__payee_id__lt=F("last__payee_id")),
}


def totals(access: AccessContext, month: date) -> dict[str, Sums]:
    """Return the count and total of the month's payments under each tab of its page."""
    payments = Payment.visible_to(access).filter(month=month)
    by_state = dict.fromkeys([*PAID_OR_TO_PAY, PaymentState.RETURNED], Sums())
    rows = payments.filter(state__in=list(by_state)).values_list("state")
    for state, count, total in rows.annotate(Count("pk"), Sum("amount")):
        by_state[PaymentState(state)] = Sums(count, total)
    blocked = sum_of(payments.filter(blockers.BLOCKED))
    admitted = sum_of(payments.filter(blockers.ADMITTED))
    due, unclear = by_state[PaymentState.DUE], _added(blocked, admitted)
    return {
        "due": Sums(due.payments - unclear.payments, due.total - unclear.total),
        "blocked": blocked,
        "released": _added(by_state[PaymentState.RELEASED], admitted),
        "disbursed": by_state[PaymentState.DISBURSED],
        "returned": by_state[PaymentState.RETURNED],
        "unreturned": _added(*(by_state[state] for state in PAID_OR_TO_PAY)),
        "all": _added(*by_state.values()),
    }


def _added(*parts: Sums) -> Sums:
    return Sums(
        sum(part.payments for part in parts), sum((part.total for part in parts), Decimal(0))
    )


def missing(access: AccessContext, month: date) -> QuerySet[Agreement]:
    """Return the agreements with no payment for the month that are, or may prove to be, due one.

    Each is annotated with `why`. Active agreements that are neither queued nor waiting for the
    monthly job are calculated here, so that a month which the jobs have lost would still show.
    """
    end = last_day_of(month)
    queued = QueuedMonth.objects.filter(month=month)
    is_queued = Q(pk__in=queued.values("agreement"))
    was_active = Q(status=Status.ACTIVE) | Q(status_since__gt=month) & ~Q(status=Status.PENDING)
    without_payment = Agreement.objects.filter(
        of_visible_cases(access, "pk"),
        was_active | is_queued,
        ~Exists(Payment.objects.filter(live_monthly(), agreement=OuterRef("pk"), month=month)),
        payable_from__lte=month,
        start_date__lte=end,
    )
    unpaid = Agreement.objects.filter(in_short_list(without_payment.values("pk")))
    is_waiting = is_queued | unopened(month)
    active = unpaid.filter(
        ~is_waiting,
        ~Q(per_diem_from__lte=month),
        status=Status.ACTIVE,
        status_since__lte=end,
        terms_since__lte=end,
        monthly_amount__gt=0,
    )
    calculated = balances.read(
        [(pk, month) for pk in active.values_list("pk", flat=True)], access.policy
    )
    lost = [balance.agreement.pk for balance in calculated if balance.due.amount]
    queue_state = Subquery(queued.filter(agreement=OuterRef("pk")).values("state"))
    return unpaid.filter(is_waiting | Q(pk__in=lost)).annotate(
        why=Coalesce(queue_state, Value("unopened"))
    )


def months_with_due(access: AccessContext) -> QuerySet[Month]:
    """Return the ended months that have an unreleased payment, such as a late top-up."""
    first_day = Func(
        Cast(OuterRef("pk"), TextField()),
        Value("YYYYMM"),
        function="to_date",
        output_field=DateField(),
    )
    due = Payment.visible_to(access).filter(state=PaymentState.DUE, month=first_day)
    return Month.objects.filter(Exists(due), pk__lt=Month.of(access.today).pk).order_by("pk")


def differing(access: AccessContext, month: date) -> QuerySet[Agreement]:
    """Return the agreements that differ, each with `how`, both payments and the `change`."""
    agreements: QuerySet[Agreement] = (
        _with_both_payments(access, month)
        .annotate(
            change=Coalesce("this__amount", ZERO) - Coalesce("last__amount", ZERO),
            how=Case(*(When(test, then=Value(how.value)) for how, test in DIFFERENCES.items())),
        )
        .filter(how__isnull=False)
    )
    return agreements


def differing_by(access: AccessContext, month: date, how: Difference) -> Q:
    """Match the agreements that differ in this way."""
    return in_short_list(_with_both_payments(access, month).filter(DIFFERENCES[how]).values("pk"))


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
