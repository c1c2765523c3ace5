from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any

import pgtrigger
from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper
from django.urls import reverse

from deliveries.recipients.models import Recipient
from reviews.agreements.models import MONEY, Agreement
from reviews.payments.codes import PaymentKind, PaymentState, QueueState
from reviews.payments.filters import of_visible_cases
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Place, Subject
from workbench.database.guards import append_only, guard, kept, only_moves, revised
from workbench.tables.identifiers import IsFormula, IsPlaceholder

# An agreement's id, and the first day of a month.
MonthKey = tuple[int, date]
# The condition of the partial index that lets `blockers` find its payments without a scan.
UNUSABLE_PAYEE = Q(
    Q(IsPlaceholder("payee_id")) | Q(IsFormula("payee_id")), ~Q(payee_id=""), state=PaymentState.DUE
)


class Month(Subject):
    """A month that has payments. Its id is its year and month, such as 202701."""

    id = models.PositiveIntegerField(primary_key=True)

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.first_day:%Y-%m}"

    def get_absolute_url(self) -> str:
        return reverse("payment_month", args=[self.first_day])

    @classmethod
    def of(cls, day: date) -> "Month":
        return cls(day.year * 100 + day.month)

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Month"]:
        return cls.objects.all()

    @property
    def first_day(self) -> date:
        return date(*divmod(self.pk, 100), 1)


class MonthlyJobProgress(models.Model):
    """The last month that the monthly job has queued for one agreement."""

    agreement = models.OneToOneField(
        Agreement, models.PROTECT, primary_key=True, related_name="opened"
    )
    through = models.DateField()

    class Meta:
        db_table = "payments_opened"
        triggers = [guard(), kept()]

    def __str__(self) -> str:
        return f"{self.pk} through {self.through:%Y-%m}"


class QueuedMonth(models.Model):
    """An agreement's month whose payments have yet to be checked against what is due."""

    agreement = models.ForeignKey(
        Agreement, models.PROTECT, related_name="queued_months", db_index=False
    )
    month = models.DateField()
    state = models.CharField(choices=QueueState, db_default=QueueState.WAITING.value)
    attempts = models.PositiveSmallIntegerField(db_default=0)
    lease_ends_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True, db_default="")

    TONES = {"waiting": "info", "fenced": "info", "old": "warn", "failed": "bad"}

    class Meta:
        db_table = "payments_queued"
        constraints = [
            models.UniqueConstraint(fields=["agreement", "month"], name="queued_once"),
            models.CheckConstraint(condition=Q(month__day=1), name="queued_a_month"),
            models.CheckConstraint(condition=Q(state__in=QueueState.values), name="queued_state"),
        ]
        triggers = [guard()]

    def __str__(self) -> str:
        return f"{self.agreement_id} {self.month:%Y-%m}"


def live_monthly(path: str = "") -> Q:
    """Match the monthly payments that are not void. An agreement has at most one for each month."""
    return Q((f"{path}kind", PaymentKind.MONTHLY)) & ~Q((f"{path}state", PaymentState.VOID))


class MonthRecord(Subject):
    """An amount of money in one month of one agreement. It is seen and locked with its case."""

    agreement = models.ForeignKey(
        Agreement, models.PROTECT, related_name="%(class)ss", db_index=False
    )
    month = models.DateField()
    amount = models.DecimalField(**MONEY)
    revision = models.PositiveIntegerField(default=1)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.agreement} {self.month:%Y-%m}"

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet[Any]:
        return cls._default_manager.filter(of_visible_cases(access))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Case.lock(cls._default_manager.filter(pk__in=ids).values("agreement"))

    @property
    def place(self) -> Place:
        return self.agreement.place

    @property
    def month_key(self) -> MonthKey:
        return self.agreement_id, self.month

    @cached_property
    def queued_month(self) -> QueuedMonth | None:
        """Return its month's row in the queue, if the month is waiting to be recalculated."""
        return QueuedMonth.objects.filter(agreement=self.agreement_id, month=self.month).first()


class Payment(MonthRecord):
    """A sum to pay to one payee. Neither ever changes: a wrong payment is voided and replaced."""

    kind = models.CharField(choices=PaymentKind, default=PaymentKind.MONTHLY)
    state = models.CharField(choices=PaymentState, default=PaymentState.DUE)
    days = models.PositiveSmallIntegerField(null=True, help_text="That a monthly one pays for.")
    recipient = models.ForeignKey(Recipient, models.PROTECT, related_name="+")
    payee_id = models.CharField(blank=True)
    payee_name = models.CharField(blank=True)
    resolves = models.ForeignKey(
        "Adjustment", models.PROTECT, null=True, related_name="payouts", db_index=False
    )
    fence = models.CharField(blank=True, help_text="What it was released under: batch:12, for one.")

    status: str  # `queries.with_status` annotates it.

    loaded_with = ("agreement__case__owner", "agreement__case__office")
    TONES = {"due": "info", "released": "warn", "disbursed": "good", "returned": "bad"}

    url_name = "payment"

    class Meta:
        indexes = [
            models.Index(fields=["agreement", "month"], name="payment_by_agreement"),
            models.Index(fields=["month", "id"], name="payment_by_month"),
            models.Index(fields=["month", "amount", "id"], name="payment_by_amount"),
            models.Index(
                fields=["state", "month", "id"],
                include=["agreement", "amount"],
                name="payment_by_state",
            ),
            models.Index(
                fields=["month", "id"],
                condition=~Q(kind=PaymentKind.MONTHLY),
                name="payment_not_monthly",
            ),
            models.Index(
                fields=["recipient"],
                condition=Q(state=PaymentState.DUE, payee_id=""),
                name="payment_without_payee",
            ),
            models.Index(fields=["id"], condition=UNUSABLE_PAYEE, name="payment_unusable_payee"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["month", "agreement"],
                condition=live_monthly(),
                include=["amount", "payee_id"],
                name="one_live_payment",
            ),
            models.UniqueConstraint(
                fields=["resolves"],
                condition=Q(resolves__isnull=False) & ~Q(state=PaymentState.VOID),
                name="one_live_payout",
            ),
            models.CheckConstraint(condition=Q(amount__gt=0), name="payment_positive"),
            models.CheckConstraint(condition=Q(month__day=1), name="payment_a_month"),
            models.CheckConstraint(
                condition=Q(kind=PaymentKind.MONTHLY, resolves__isnull=True, days__isnull=False)
                | Q(kind__in=[PaymentKind.TOP_UP, PaymentKind.REISSUE], resolves__isnull=False)
                | Q(kind=PaymentKind.SECOND, resolves__isnull=True) & ~Q(fence=""),
                name="payment_kind",
            ),
            models.CheckConstraint(
                condition=Q(state__in=[PaymentState.DUE, PaymentState.VOID], fence="")
                | Q(
                    state__in=[PaymentState.RELEASED, PaymentState.DISBURSED, PaymentState.RETURNED]
                )
                & ~Q(fence="")
                & ~Q(payee_id=""),
                name="payment_state",
            ),
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            only_moves(
                "state",
                {
                    PaymentState.DUE: [PaymentState.RELEASED, PaymentState.VOID],
                    PaymentState.RELEASED: [PaymentState.DISBURSED, PaymentState.DUE],
                    PaymentState.DISBURSED: [PaymentState.RETURNED],
                },
            ),
            pgtrigger.ReadOnly(name="pinned", exclude=["state", "fence", "revision"]),
        ]


class Disbursement(models.Model):
    """A payment that the bank or the payer reports, made in the period that a restore has lost.

    It names its agreement by reference, since the restore may have lost the agreement too.
    """

    reference = models.CharField()
    month = models.DateField()
    part = models.CharField(
        blank=True, help_text="Which top-up or reissue: payment:12 or adjustment:7."
    )
    amount = models.DecimalField(**MONEY)
    payee_id = models.CharField(blank=True)
    origin = models.CharField(db_index=True, help_text="What it was recorded under: restore:3.")
    payment = models.ForeignKey(
        Payment, models.PROTECT, null=True, related_name="+", help_text="Once it is counted."
    )

    class Meta:
        db_table = "payments_outlay"
        indexes = [
            models.Index(Upper("reference"), condition=Q(payment=None), name="outlay_waiting")
        ]
        constraints = [
            models.UniqueConstraint(Upper("reference"), "month", "part", name="one_outlay"),
            models.CheckConstraint(condition=Q(amount__gt=0), name="outlay_positive"),
        ]
        triggers = [guard(), kept(), pgtrigger.ReadOnly(name="pinned", exclude=["payment"])]

    def __str__(self) -> str:
        return f"{self.reference} {self.month:%Y-%m}"

    @classmethod
    def uncounted(cls, agreement_ids: Sequence[int]) -> dict[MonthKey, list["Disbursement"]]:
        """Return these agreements' disbursements that have no payment yet, grouped by month."""
        found = cls.objects.raw(
            """SELECT paid.*, named.id AS agreement_id FROM payments_outlay AS paid
            JOIN authority_case AS named ON upper(named.reference) = upper(paid.reference)
            WHERE paid.payment_id IS NULL AND named.id = ANY(%s) ORDER BY paid.part""",
            [list(agreement_ids)],
        )
        by_month: dict[MonthKey, list[Disbursement]] = {}
        for each in found:
            by_month.setdefault((vars(each)["agreement_id"], each.month), []).append(each)
        return by_month
