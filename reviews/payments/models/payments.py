from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

import pgtrigger
from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from deliveries.commands.queries import blocked_months
from deliveries.recipients.models import Recipient
from reviews.agreements.models import MONEY, Agreement
from reviews.payments.codes import UNRESOLVED, Kind, Resolution, Stage, State
from reviews.payments.filters import seen
from reviews.payments.models.months import Queued
from workbench.authority.models import Case, Person, Place, Subject
from workbench.authority.standing import Standing
from workbench.database.guards import guard, kept, only_moves, revised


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
