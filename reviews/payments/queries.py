from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from babel.numbers import get_currency_precision
from django.db.models import (
    Case,
    Count,
    DateField,
    Exists,
    F,
    Func,
    IntegerField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Cast, Coalesce, Greatest, Least
from django.db.models.lookups import GreaterThanOrEqual

from deliveries.payer import queries as commands
from deliveries.payer.codes import UNRESOLVED as UNDER_WAY
from deliveries.payer.config import configured_payer
from deliveries.payer.models import Admission
from deliveries.recipients.models import DEATH_ON_RECORD, Death, Recipient
from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments import bad_ids
from reviews.payments.calculation.proration import last_day_of
from reviews.payments.codes import (
    RECOVERING,
    STUCK,
    UNRESOLVED,
    AdjustmentProgress,
    AdjustmentStage,
    BatchState,
    PaymentKind,
    PaymentState,
)
from reviews.payments.filters import among, in_reach, seen
from reviews.payments.models import Adjustment, Batch, Disbursement, Month, Payment, QueuedMonth
from workbench.authority.access import AccessContext
from workbench.authority.models import CaseGrant, OfficeGrant
from workbench.authority.roles import Level, Role

# A batch holds its cases' locks and the gate while it is written, so it has to stay short.
MOST_IN_A_BATCH = 25_000
NO_PAYEE, WITH_PAYER, COMMAND = "no_payee", "with_payer", "command"

_ITS_MONTH = QueuedMonth.objects.filter(agreement=OuterRef("agreement"), month=OuterRef("month"))
IS_QUEUED = Q(Exists(_ITS_MONTH))
WAIT = Subquery(_ITS_MONTH.values("state"))
AWAITS_COMMAND = Q(*commands.month_block_conditions("agreement"), _connector=Q.OR)
_WITH_PAYER = commands.unresolved().values("payment")
# It is still due until it is fenced, but to finance it has been released.
ADMITTED = Q(state=PaymentState.DUE, pk__in=_WITH_PAYER)
ON_ITS_WAY = Q(state=PaymentState.RELEASED) | ADMITTED
# The same, for one month: an index can then answer each side of the OR.
RELEASED_HERE = Q(state=PaymentState.RELEASED) | Q(state=PaymentState.DUE) & among(_WITH_PAYER)
# Naming them all lets a month be added up from the index `payment_by_state` alone.
IN_ANY_STATE = Q(state__in=PaymentState.values)
CLEAR = (
    Q(state=PaymentState.DUE) & ~Q(payee_id="") & ~IS_QUEUED & ~AWAITS_COMMAND & ~among(bad_ids.ALL)
)
# A union, since each part starts from a short list, whereas an OR would test every due payment.
_UNPAYABLE, *_WAITING = (
    Payment.objects.filter(reason, state=PaymentState.DUE).values("pk")
    for reason in (Q(payee_id=""), IS_QUEUED, *commands.month_block_conditions("agreement"))
)
BLOCKED = Q(pk__in=_UNPAYABLE.union(*_WAITING, *bad_ids.LISTS, all=True)) & ~ADMITTED
# A payment's state or, if it is blocked, the reason.
POSITION = Case(
    When(~Q(state=PaymentState.DUE), then="state"),
    When(ADMITTED, then=Value(WITH_PAYER)),
    When(AWAITS_COMMAND, then=Value(COMMAND)),
    default=Coalesce(
        WAIT, bad_ids.BAD_ID, Case(When(payee_id="", then=Value(NO_PAYEE)), default="state")
    ),
)
HAS_STUCK_MONTHS = Q(pk__in=QueuedMonth.objects.filter(state__in=STUCK).values("agreement"))


class Sums(NamedTuple):
    payments: int = 0
    total: Decimal = Decimal(0)


def sum_of(payments: QuerySet[Payment] | QuerySet[Disbursement]) -> Sums:
    return Sums(**payments.aggregate(payments=Count("*"), total=Sum("amount", default=0)))


def with_status(payments: QuerySet[Payment]) -> QuerySet[Any]:
    """Give each payment a `position`: its state or, if it is due, what it is waiting for."""
    placed: QuerySet[Any] = payments.annotate(position=POSITION)  # type: ignore[no-redef]
    return placed


def ready(access: AccessContext) -> QuerySet[Payment]:
    """What they may release now."""
    return Payment.visible_to(access).filter(
        in_reach(access, "payment.release"), CLEAR, month__lt=access.today.replace(day=1)
    )


def any_ready(access: AccessContext, month: date) -> bool:
    return ready(access).filter(month=month).exists()


def next_batch(access: AccessContext, month: date) -> QuerySet[Payment]:
    payments = ready(access).filter(month=month)
    if configured_payer():
        # An agreement's month has one command at a time, so a second top-up waits its turn.
        its = {"agreement": OuterRef("agreement"), "month": month, "state": PaymentState.DUE}
        earlier = Payment.objects.filter(pk__lt=OuterRef("pk"), **its)
        payments = payments.filter(Q(kind=PaymentKind.MONTHLY) | ~Exists(earlier))
    return payments.order_by("pk")[:MOST_IN_A_BATCH]


def with_dead_payee(access: AccessContext, month: date) -> QuerySet[Payment]:
    """Return the month's ready payments whose payee is on record as having died."""
    dead = Recipient.objects.filter(DEATH_ON_RECORD).exclude(death=Death.UNCLEAR).values("pk")
    payments = ready(access).filter(among(dead, "recipient"), month=month)
    return payments.select_related("agreement__case").order_by("pk")


def totals(access: AccessContext, month: date) -> dict[str, Sums]:
    """The month's payments by state, with the blocked ones apart from the rest that are due."""

    def read(which: str) -> dict[str, Sums]:
        found = _sums(access, month, which)
        return dict.fromkeys(PaymentState.values, Sums()) | {
            state: Sums(*rest) for state, *rest in found
        }

    sums, blocked, admitted = read("all"), read("blocked")["due"], read("admitted")["due"]
    held = _added(blocked, admitted)
    clear = Sums(sums["due"].payments - held.payments, sums["due"].total - held.total)
    unreturned = _added(sums["due"], sums["released"], sums["disbursed"])
    return sums | {
        "due": clear,
        "blocked": blocked,
        "released": _added(sums["released"], admitted),
        "unreturned": unreturned,
        "all": _added(unreturned, sums["returned"]),
    }


def _sums(access: AccessContext, month: date, which: str) -> QuerySet[Payment, Any]:
    rows = {"all": IN_ANY_STATE, "blocked": BLOCKED, "admitted": ADMITTED}[which]
    payments = Payment.visible_to(access).filter(rows, month=month)
    sums: QuerySet[Payment, Any] = payments.values_list("state").annotate(
        many=Count("*"), total=Sum("amount")
    )
    return sums


def _added(*parts: Sums) -> Sums:
    return Sums(sum(each.payments for each in parts), sum((p.total for p in parts), Decimal(0)))


def unopened(month: date) -> Q:
    """Agreements that the monthly job has yet to reach for this month."""
    return Q(opened=None) | Q(opened__through__lt=month)


def missing(access: AccessContext, month: date) -> QuerySet[Agreement]:
    """Agreements with no payment for the month that are, or may prove to be, due one.

    The first test trusts neither the queue nor the job, so it would show a month that they lost.
    """
    end = last_day_of(month)
    covered = Q(status=Status.ACTIVE, status_since__lte=end, terms_since__lte=end)
    covered &= _earns_something(month, access.policy.agency.currency)
    queued = QueuedMonth.objects.filter(month=month)
    is_queued = Q(pk__in=queued.values("agreement"))
    was_active = Q(status=Status.ACTIVE) | Q(status_since__gt=month) & ~Q(status=Status.PENDING)
    unpaid = Agreement.objects.filter(
        seen(access, "pk"),
        was_active | is_queued,
        ~Exists(monthly(month).filter(agreement=OuterRef("pk"))),
        payable_from__lte=month,
        start_date__lte=end,
    )
    wait = Subquery(queued.filter(agreement=OuterRef("pk")).values("state"))
    return Agreement.objects.filter(
        among(unpaid.values("pk")), covered | is_queued | unopened(month)
    ).annotate(why=Coalesce(wait, Value("unopened")))


def _earns_something(month: date, currency: str) -> Q:
    """Match agreements whose present amount comes to more than zero for the month, once rounded."""
    end = last_day_of(month)
    first = Greatest(Value(month), "status_since", "terms_since")
    beyond = Least(Value(end + timedelta(days=1)), "per_diem_from")  # PostgreSQL skips a null.
    days = Func(
        beyond, first, template="(%(expressions)s)", arg_joiner=" - ", output_field=IntegerField()
    )
    half_a_cent = Decimal("0.5").scaleb(-get_currency_precision(currency))
    return Q(GreaterThanOrEqual(F("monthly_amount") * days, half_a_cent * end.day))


def count_missing(access: AccessContext, month: date) -> int:
    return missing(access, month).count()


def months_with_due(access: AccessContext) -> QuerySet[Month]:
    """Ended months with something still unreleased, such as a late top-up."""
    first_day = Func(
        Cast(OuterRef("pk"), TextField()),
        Value("YYYYMM"),
        function="to_date",
        output_field=DateField(),
    )
    due = Payment.visible_to(access).filter(state=PaymentState.DUE, month=first_day)
    return Month.objects.filter(Exists(due), pk__lt=Month.of(access.today).pk).order_by("pk")


def without_finance() -> Q:
    """Restricted agreements whose money waits, because too few finance officers are let in."""
    office = OuterRef(OuterRef("case__office"))
    above = OuterRef(OuterRef("case__office__parent"))
    finance = OfficeGrant.objects.filter(
        Q(content_object=office) | Q(content_object=above) | Q(content_object__level=Level.STATE),
        user=OuterRef("user"),
        user__is_active=True,
        permission__codename=Role.FINANCE,
    )
    let_in = CaseGrant.objects.filter(Exists(finance), content_object=OuterRef("pk"))
    its = {"agreement": OuterRef("pk")}
    unpaid = Payment.objects.filter(state__in=[PaymentState.DUE, PaymentState.RELEASED], **its)
    recovering = Adjustment.objects.filter(status__in=RECOVERING, **its)
    needs_one = Q(Exists(unpaid)) | Q(Exists(recovering)) | HAS_STUCK_MONTHS
    needs_two = Exists(Adjustment.objects.filter(stage__in=UNRESOLVED, **its))
    two = let_in.values("content_object").annotate(people=Count("pk")).filter(people__gt=1)
    return Q(case__restricted=True) & (needs_one & ~Exists(let_in) | needs_two & ~Exists(two))


def awaiting(access: AccessContext) -> dict[str, QuerySet[Any]]:
    """What needs a finance officer, as lists for `Counts`."""
    adjustments = Adjustment.visible_to(access)
    ended = Payment.visible_to(access).filter(month__lt=access.today.replace(day=1))
    return {
        "ready": ready(access),
        "blocked": ended.filter(BLOCKED),
        "batches": Batch.visible_to(access).filter(state=BatchState.RELEASED),
        "blockers": commands.blockers(access),
        "with_payer": Admission.visible_to(access).filter(stage__in=UNDER_WAY),
        "delayed": Admission.visible_to(access).filter(commands.delayed()),
        "adjustments": adjustments.filter(stage=AdjustmentStage.OPEN),
        "approvals": adjustments.filter(stage=AdjustmentStage.PROPOSED).exclude(
            proposed_by=access.person
        ),
        "to_confirm": adjustments.filter(status=AdjustmentProgress.TO_CONFIRM),
        "to_collect": adjustments.filter(status=AdjustmentProgress.TO_COLLECT),
        "stuck": Agreement.visible_to(access).filter(HAS_STUCK_MONTHS),
    }


def monthly(month: date) -> QuerySet[Payment]:
    """Written as the condition of the index `one_live_payment` is, so that it can be used."""
    return Payment.objects.filter(month=month, kind=PaymentKind.MONTHLY).exclude(
        state=PaymentState.VOID
    )
