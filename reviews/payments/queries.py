from collections import defaultdict
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Sum, Value, When
from django.db.models.functions import Cast, Coalesce

from deliveries.payer.config import configured_payer
from deliveries.recipients.models import DIED, Recipient
from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments import blockers
from reviews.payments.calculation import balances
from reviews.payments.calculation.proration import last_day_of
from reviews.payments.codes import (
    PAID_OR_TO_PAY,
    RECOVERING,
    STUCK,
    UNRESOLVED,
    UNSETTLED,
    Difference,
    PaymentKind,
    PaymentState,
)
from reviews.payments.filters import in_short_list, of_actionable_cases, of_visible_cases
from reviews.payments.models import (
    Adjustment,
    Disbursement,
    Month,
    Payment,
    QueuedMonth,
    live_monthly,
)
from workbench.authority import shapes
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months
from workbench.authority.models import CaseGrant, OfficeGrant
from workbench.authority.roles import Role
from workbench.ui import counts

# A batch holds its cases' locks and the gate while it is written, so it has to stay short.
MOST_IN_A_BATCH = 25_000

HAS_STUCK_MONTHS = Q(pk__in=QueuedMonth.objects.filter(state__in=STUCK).values("agreement"))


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


# Building a month page's querysets takes longer than running them, so each is compiled once.
_compiled = partial(shapes.statement, plan_by_ids=True)


class Sums(NamedTuple):
    payments: int = 0
    total: Decimal = Decimal(0)


def sum_of(payments: QuerySet[Payment] | QuerySet[Disbursement]) -> Sums:
    return Sums(**payments.aggregate(payments=Count("*"), total=Sum("amount", default=0)))


def with_status(payments: QuerySet[Payment]) -> QuerySet[Any]:
    """Annotate each payment's `status`: its state or, if it is due, what it is waiting for."""
    annotated: QuerySet[Any] = payments.annotate(status=blockers.STATUS)  # type: ignore[no-redef]
    return annotated


def ready(access: AccessContext) -> QuerySet[Payment]:
    """Return the payments that this person may release."""
    return Payment.visible_to(access).filter(
        of_actionable_cases(access, "payment.release"),
        blockers.CLEAR,
        blockers.in_ended_month(access),
    )


@_compiled
def first_ready(access: AccessContext, month: date) -> QuerySet[Payment, Any]:
    return ready(access).filter(month=month).values_list("pk")[:1]


def next_batch(access: AccessContext, month: date) -> QuerySet[Payment]:
    """Return the payments that this person would release by releasing the month."""
    payments = ready(access).filter(month=month)
    if configured_payer():
        # An agreement's month has one command at a time, so a second top-up waits its turn.
        earlier = Payment.objects.filter(
            blockers.DUE, agreement=OuterRef("agreement"), month=month, pk__lt=OuterRef("pk")
        )
        payments = payments.filter(Q(kind=PaymentKind.MONTHLY) | ~Exists(earlier))
    return payments.order_by("pk")[:MOST_IN_A_BATCH]


def with_dead_payee(access: AccessContext, month: date) -> QuerySet[Payment]:
    """Return the month's ready payments whose payee is on record as having died."""
    dead = Recipient.objects.filter(death__in=DIED).values("pk")
    payments = ready(access).filter(in_short_list(dead, "recipient"), month=month)
    return payments.select_related("agreement__case").order_by("pk")


def unopened(month: date) -> Q:
    """Match the agreements for which the monthly job has yet to queue this month."""
    return Q(opened=None) | Q(opened__through__lt=month)


def closed_to_finance() -> Q:
    """Match the restricted agreements whose money waits for finance officers to be let in."""
    finance = OfficeGrant.objects.over(OuterRef(OuterRef("case__office")), Role.FINANCE)
    let_in = CaseGrant.objects.filter(
        Exists(finance.filter(user=OuterRef("user"))), content_object=OuterRef("pk")
    )
    two_let_in = let_in.values("content_object").annotate(people=Count("pk")).filter(people__gt=1)
    adjustments = Adjustment.objects.filter(agreement=OuterRef("pk"))
    unpaid = Payment.objects.filter(agreement=OuterRef("pk"), state__in=UNSETTLED)
    recovering = adjustments.filter(status__in=RECOVERING)
    needs_one = Q(Exists(unpaid)) | Q(Exists(recovering)) | HAS_STUCK_MONTHS
    needs_two = Exists(adjustments.filter(stage__in=UNRESOLVED))
    return Q(case__restricted=True) & (
        needs_one & ~Exists(let_in) | needs_two & ~Exists(two_let_in)
    )


def totals(access: AccessContext, month: date) -> dict[str, Sums]:
    """Return the count and total of the month's payments under each tab of its page."""

    def by_state(condition: Q) -> dict[str, Sums]:
        rows = _sums_by_state(access, month, condition).values()
        return defaultdict(Sums, {state: Sums(count, total) for state, count, total in rows})

    sums = by_state(Q(state__in=[*PAID_OR_TO_PAY, PaymentState.RETURNED]))
    blocked = by_state(blockers.BLOCKED)[PaymentState.DUE]
    admitted = by_state(blockers.ADMITTED)[PaymentState.DUE]
    due, unclear = sums[PaymentState.DUE], _added(blocked, admitted)
    return {
        "due": Sums(due.payments - unclear.payments, due.total - unclear.total),
        "blocked": blocked,
        "released": _added(sums[PaymentState.RELEASED], admitted),
        "disbursed": sums[PaymentState.DISBURSED],
        "returned": sums[PaymentState.RETURNED],
        "unreturned": _added(*(sums[state] for state in PAID_OR_TO_PAY)),
        "all": _added(*sums.values()),
    }


@_compiled
def _sums_by_state(access: AccessContext, month: date, condition: Q) -> QuerySet[Payment, Any]:
    states = Payment.visible_to(access).filter(condition, month=month).values_list("state")
    sums: QuerySet[Payment, Any] = states.annotate(Count("pk"), Sum("amount"))
    return sums


def _added(*parts: Sums) -> Sums:
    return Sums(
        sum(part.payments for part in parts), sum((part.total for part in parts), Decimal(0))
    )


def missing(access: AccessContext, month: date) -> QuerySet[Agreement]:
    """Return the agreements with no payment for the month that are, or may prove to be, due one."""
    return _unpaid(access, month).exclude(pk__in=_check_unpaid(access, month)[1])


def count_missing(access: AccessContext, month: date) -> int:
    unpaid, due_nothing = _check_unpaid(access, month)
    return unpaid - len(due_nothing)


def _check_unpaid(access: AccessContext, month: date) -> tuple[int, list[int]]:
    """Return how many agreements are unpaid, and the ids of those that prove to be due nothing.

    Those that wait for no job are calculated here, so that a month which was lost would show.
    """
    rows = _unpaid_ids(access, month).values()
    found = balances.read([(pk, month) for pk, is_waiting in rows if not is_waiting], access.policy)
    return len(rows), [balance.agreement.pk for balance in found if not balance.due.amount]


@_compiled
def _unpaid_ids(access: AccessContext, month: date) -> QuerySet[Any, Any]:
    return _unpaid(access, month).values_list("pk", "is_waiting")


def _unpaid(access: AccessContext, month: date) -> QuerySet[Any]:
    """Return the active or waiting agreements with no payment for the month, each with `why`."""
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
    is_waiting = is_queued | unopened(month)
    is_active = Q(status=Status.ACTIVE, status_since__lte=end, terms_since__lte=end)
    earns = Q(monthly_amount__gt=0) & ~Q(per_diem_from__lte=month)
    unpaid = Agreement.objects.filter(in_short_list(without_payment.values("pk")))
    queue_state = models.Subquery(queued.filter(agreement=OuterRef("pk")).values("state"))
    return unpaid.filter(is_waiting | is_active & earns).annotate(
        is_waiting=is_waiting, why=Coalesce(queue_state, Value("unopened"))
    )


@_compiled
def months_with_due(access: AccessContext) -> QuerySet[Month]:
    """Return the ended months that have an unreleased payment, such as a late top-up."""
    digits = Cast(OuterRef("pk"), models.TextField())
    first_day = models.Func(
        digits, Value("YYYYMM"), function="to_date", output_field=models.DateField()
    )
    due = Payment.visible_to(access).filter(state=PaymentState.DUE, month=first_day)
    return Month.objects.filter(Exists(due), pk__lt=Month.of(access.today).pk).order_by("pk")


def differing(access: AccessContext, month: date) -> QuerySet[Any]:
    """Return the agreements that differ, each with `how`, both payments and the `change`."""
    agreements: QuerySet[Any] = _with_both_payments(access, month).annotate(
        change=Coalesce("this__amount", ZERO) - Coalesce("last__amount", ZERO),
        how=Case(*(When(test, then=Value(how.value)) for how, test in DIFFERENCES.items())),
    )
    return agreements.filter(how__isnull=False)


@_compiled
def count_differing(access: AccessContext, month: date) -> QuerySet[Any, Any]:
    return counts.sizes([differing(access, month)])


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
        models.FilteredRelation(
            "payments", condition=Q(payments__month=each) & live_monthly("payments__")
        )
        for each in (month, add_months(month, -1))
    )
    return Agreement.objects.filter(of_visible_cases(access, "pk")).annotate(this=this, last=last)
