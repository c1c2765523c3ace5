from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum

from deliveries.payer.config import configured_payer
from deliveries.recipients.models import DIED, Recipient
from reviews.payments import blockers
from reviews.payments.codes import RECOVERING, STUCK, UNRESOLVED, UNSETTLED, PaymentKind
from reviews.payments.filters import in_short_list, of_actionable_cases
from reviews.payments.models import Adjustment, Disbursement, Payment, QueuedMonth
from workbench.authority.access import AccessContext
from workbench.authority.models import CaseGrant, OfficeGrant
from workbench.authority.roles import Role

# A batch holds its cases' locks and the gate while it is written, so it has to stay short.
MOST_IN_A_BATCH = 25_000

HAS_STUCK_MONTHS = Q(pk__in=QueuedMonth.objects.filter(state__in=STUCK).values("agreement"))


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


def blocked(access: AccessContext) -> QuerySet[Payment]:
    """Return the blocked payments of every month that has ended."""
    return Payment.visible_to(access).filter(blockers.BLOCKED, blockers.in_ended_month(access))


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
