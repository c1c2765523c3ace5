from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

import pgtrigger
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Upper
from django.urls import reverse
from django.utils.translation import gettext

from deliveries.commands.queries import blocked_months
from deliveries.recipients.models import Recipient
from reviews.agreements.models import MONEY, Agreement
from reviews.payments.codes import UNRESOLVED, BatchState, Kind, Resolution, Stage, State, Wait
from reviews.payments.filters import seen
from workbench.authority.models import Case, Office, Person, Place, Subject
from workbench.authority.roles import Role
from workbench.authority.standing import Standing
from workbench.database.guards import append_only, guard, kept, only_moves, revised


class Month(Subject):
    """A month that has payments. Its id reads as the month does: 202701."""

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
    def visible_to(cls, standing: Standing) -> models.QuerySet["Month"]:
        return cls.objects.all()

    @property
    def first_day(self) -> date:
        return date(*divmod(self.pk, 100), 1)


class Opened(models.Model):
    """How far the monthly job has come with one agreement."""

    agreement = models.OneToOneField(
        Agreement, models.PROTECT, primary_key=True, related_name="opened"
    )
    through = models.DateField()

    class Meta:
        triggers = [guard(), kept()]

    def __str__(self) -> str:
        return f"{self.pk} through {self.through:%Y-%m}"


class Queued(models.Model):
    """An agreement's month whose payments have yet to be checked against what is due."""

    agreement = models.ForeignKey(
        Agreement, models.PROTECT, related_name="queued_months", db_index=False
    )
    month = models.DateField()
    state = models.CharField(choices=Wait, db_default=Wait.WAITING.value)
    attempts = models.PositiveSmallIntegerField(db_default=0)
    lease_ends_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True, db_default="")

    TONES = {"waiting": "info", "fenced": "info", "old": "warn", "failed": "bad"}

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agreement", "month"], name="queued_once"),
            models.CheckConstraint(condition=Q(month__day=1), name="queued_a_month"),
            models.CheckConstraint(condition=Q(state__in=Wait.values), name="queued_state"),
        ]
        triggers = [guard()]

    def __str__(self) -> str:
        return f"{self.agreement_id} {self.month:%Y-%m}"


class OfAMonth(Subject):
    """Money in one month of one agreement. It is seen and locked with its case."""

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

    def get_absolute_url(self) -> str:
        return reverse(self.key[0], args=[self.pk])

    @classmethod
    def visible_to(cls, standing: Standing) -> models.QuerySet[Any]:
        return cls._default_manager.filter(seen(standing))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Case.lock(cls._default_manager.filter(pk__in=ids).values("agreement"))

    @property
    def place(self) -> Place:
        return self.agreement.place

    @property
    def pair(self) -> tuple[int, date]:
        return self.agreement_id, self.month

    @cached_property
    def wait(self) -> str | None:
        """Why its month is queued, if it is. A query for many can annotate this."""
        queued = Queued.objects.filter(agreement=self.agreement_id, month=self.month)
        return queued.values_list("state", flat=True).first()

    @cached_property
    def awaits_command(self) -> bool:
        """Whether an unresolved command blocks its month. This can be annotated too."""
        return bool(blocked_months([self.agreement_id]) & {self.pair})


class Payment(OfAMonth):
    """Its amount and payee never change. A different one replaces it."""

    kind = models.CharField(choices=Kind, default=Kind.MONTHLY)
    state = models.CharField(choices=State, default=State.DUE)
    days = models.PositiveSmallIntegerField(null=True, help_text="That a monthly one pays for.")
    recipient = models.ForeignKey(Recipient, models.PROTECT, related_name="+")
    payee_id = models.CharField(blank=True)
    payee_name = models.CharField(blank=True)
    resolves = models.ForeignKey(
        "Adjustment", models.PROTECT, null=True, related_name="payouts", db_index=False
    )
    fence = models.CharField(blank=True, help_text="What it was released under: batch:12, for one.")

    loaded_with = ("agreement__case__owner", "agreement__case__office")
    TONES = {"due": "info", "released": "warn", "disbursed": "good", "returned": "bad"}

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
                fields=["month", "id"], condition=~Q(kind=Kind.MONTHLY), name="payment_not_monthly"
            ),
            models.Index(
                fields=["recipient"],
                condition=Q(state=State.DUE, payee_id=""),
                name="payment_without_payee",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["month", "agreement"],
                condition=Q(kind=Kind.MONTHLY) & ~Q(state=State.VOID),
                include=["amount", "payee_id"],
                name="one_live_payment",
            ),
            models.UniqueConstraint(
                fields=["resolves"],
                condition=Q(resolves__isnull=False) & ~Q(state=State.VOID),
                name="one_live_payout",
            ),
            models.CheckConstraint(condition=Q(amount__gt=0), name="payment_positive"),
            models.CheckConstraint(condition=Q(month__day=1), name="payment_a_month"),
            models.CheckConstraint(
                condition=Q(kind=Kind.MONTHLY, resolves__isnull=True, days__isnull=False)
                | Q(kind__in=[Kind.TOP_UP, Kind.REISSUE], resolves__isnull=False)
                | Q(kind=Kind.SECOND, resolves__isnull=True) & ~Q(fence=""),
                name="payment_kind",
            ),
            models.CheckConstraint(
                condition=Q(state__in=[State.DUE, State.VOID], fence="")
                | Q(state__in=[State.RELEASED, State.DISBURSED, State.RETURNED])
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
                    State.DUE: [State.RELEASED, State.VOID],
                    State.RELEASED: [State.DISBURSED, State.DUE],
                    State.DISBURSED: [State.RETURNED],
                },
            ),
            pgtrigger.ReadOnly(name="pinned", exclude=["state", "fence", "revision"]),
        ]


class Adjustment(OfAMonth):
    """What a month that was paid still owes the family or, below zero, the agency."""

    payment = models.ForeignKey(Payment, models.PROTECT, related_name="adjustments")
    is_return = models.BooleanField(help_text="It makes good a payment that the bank returned.")
    stage = models.CharField(choices=Stage, default=Stage.OPEN)
    resolution = models.CharField(choices=Resolution, blank=True)
    note = models.TextField(blank=True)
    proposed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )
    approved_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )

    loaded_with = (*Payment.loaded_with, "payment", "proposed_by", "approved_by")
    TONES = {"open": "warn", "proposed": "info", "resolved": "good"}

    class Meta:
        indexes = [models.Index(fields=["agreement", "month"], name="adjustment_by_agreement")]
        constraints = [
            models.UniqueConstraint(
                fields=["agreement", "month"],
                condition=Q(stage__in=UNRESOLVED),
                name="one_unresolved_adjustment",
            ),
            models.CheckConstraint(condition=~Q(amount=0), name="adjustment_not_zero"),
            models.CheckConstraint(
                condition=Q(resolution__in=["", Resolution.WRITE_OFF])
                | Q(resolution=Resolution.TOP_UP, amount__gt=0, is_return=False)
                | Q(resolution=Resolution.REISSUE, amount__gt=0, is_return=True)
                | Q(resolution=Resolution.RECOVERY, amount__lt=0),
                name="resolution_fits",
            ),
            models.CheckConstraint(
                condition=Q(stage=Stage.SUPERSEDED)
                | Q(stage=Stage.OPEN, resolution="", proposed_by=None, approved_by=None)
                | ~Q(resolution="")
                & Q(proposed_by__isnull=False)
                & (
                    Q(stage=Stage.PROPOSED, approved_by=None)
                    | Q(stage=Stage.RESOLVED, approved_by__isnull=False)
                    & (Q(approved_by__lt=F("proposed_by")) | Q(approved_by__gt=F("proposed_by")))
                ),
                name="adjustment_stage",
            ),
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            only_moves(
                "stage",
                {
                    Stage.OPEN: [Stage.PROPOSED, Stage.SUPERSEDED],
                    Stage.PROPOSED: [Stage.OPEN, Stage.RESOLVED, Stage.SUPERSEDED],
                    Stage.RESOLVED: [Stage.SUPERSEDED],
                },
            ),
            pgtrigger.ReadOnly(name="pinned", fields=["agreement", "month", "amount", "payment"]),
        ]

    @property
    def size(self) -> Decimal:
        return abs(self.amount)

    @property
    def has_payment_from_elsewhere(self) -> bool:
        """Whether its month counts one that an older system made, or that a restore forgot."""
        its = Payment.objects.filter(agreement=self.agreement_id, month=self.month)
        return its.filter(fence__regex=r"^(older|restore):").exists()


class Batch(Subject):
    """Payments released together. It belongs to the office that it was released from."""

    month = models.DateField()
    office = models.ForeignKey(Office, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(choices=BatchState, default=BatchState.RELEASED)
    count = models.PositiveIntegerField()
    total = models.DecimalField(max_digits=20, decimal_places=2)
    currency = models.CharField()
    released_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    released_at = models.DateTimeField()
    revision = models.PositiveIntegerField(default=1)

    loaded_with = ("office", "released_by")
    TONES = {"released": "warn", "disbursed": "good"}

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(count__gt=0), name="batch_not_empty")]
        triggers = [
            guard(),
            kept(),
            revised(),
            only_moves(
                "state", {BatchState.RELEASED: [BatchState.DISBURSED, BatchState.WITHDRAWN]}
            ),
            pgtrigger.ReadOnly(name="pinned", exclude=["state", "revision"]),
        ]

    def __str__(self) -> str:
        return gettext("Batch %d") % self.pk

    def get_absolute_url(self) -> str:
        return reverse("batch", args=[self.pk])

    @classmethod
    def visible_to(cls, standing: Standing) -> models.QuerySet["Batch"]:
        """Its count and total would betray a restricted case, except to whoever released it."""
        batches = cls.objects.filter(standing.within("office", Role.FINANCE, Role.AUDITOR))
        if standing.is_machine or standing.covers(None, Role.AUDITOR):
            return batches
        closed = Case.objects.filter(restricted=True).exclude(pk__in=standing.granted_cases)
        hidden = Line.objects.filter(payment__agreement__in=closed.values("pk")).values("batch")
        return batches.filter(Q(released_by=standing.person) | ~Q(pk__in=hidden))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Payment.lock(Line.objects.filter(batch__in=ids).values("payment"))
        super().lock(ids)

    @property
    def place(self) -> Place:
        return Place(self.office_id)

    @property
    def fence(self) -> str:
        return f"batch:{self.pk}"

    def is_partly_hidden_from(self, standing: Standing) -> bool:
        if not (cases := standing.sees_case()):
            return False
        hidden = Case.objects.exclude(cases).values("pk")
        return self.lines.filter(payment__agreement__in=hidden).exists()


class Line(models.Model):
    """A payment's place in a batch, which it keeps even if the batch is withdrawn."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="lines", db_index=False)
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="lines")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "payment"], name="one_line")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.payment_id} in {self.batch_id}"


class Outlay(models.Model):
    """The bank's or the payer's word that money went out, in time that a restore has forgotten.

    It names its agreement as they do, since the agreement itself may be among what was lost.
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
    def waiting(cls, agreement_ids: Sequence[int]) -> list[tuple[int, "Outlay"]]:
        """Those of these agreements that are not counted yet, each with its agreement's id."""
        found = cls.objects.raw(
            """SELECT outlay.*, its.id AS agreement FROM payments_outlay AS outlay
            JOIN authority_case AS its ON upper(its.reference) = upper(outlay.reference)
            WHERE outlay.payment_id IS NULL AND its.id = ANY(%s) ORDER BY outlay.part""",
            [list(agreement_ids)],
        )
        return [(vars(outlay)["agreement"], outlay) for outlay in found]
