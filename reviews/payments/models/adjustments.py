from decimal import Decimal

import pgtrigger
from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.db.models.functions import Abs

from deliveries.recipients.models import Recipient
from reviews.agreements.models import MONEY
from reviews.payments.codes import (
    RECOVERY_STATUSES,
    UNRESOLVED,
    AdjustmentProgress,
    AdjustmentStage,
    Resolution,
)
from reviews.payments.models.payments import MonthRecord, Payment
from workbench.authority.models import Person
from workbench.database.guards import append_only, guard, kept, only_moves, revised

RECOVERY = Q(stage=AdjustmentStage.RESOLVED, resolution=Resolution.RECOVERY)
WRITE_OFF = Q(stage=AdjustmentStage.RESOLVED, resolution=Resolution.WRITE_OFF)
DECISION_FIELDS = (
    *("resolution", "note", "proposed_by", "approved_by"),
    *("recipient", "payee_id", "payee_id_on_record"),
)


class Adjustment(MonthRecord):
    """What the family is still owed for a paid month or, if negative, what it was overpaid."""

    payment = models.ForeignKey(Payment, models.PROTECT, related_name="adjustments")
    is_return = models.BooleanField(help_text="It makes good a payment that the bank returned.")
    stage = models.CharField(choices=AdjustmentStage, default=AdjustmentStage.OPEN)
    resolution = models.CharField(choices=Resolution, blank=True)
    note = models.TextField(blank=True)
    proposed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )
    approved_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )

    # Whom a reissue pays, and the id that the month's caregiver had when that was proposed.
    recipient = models.ForeignKey(
        Recipient, models.PROTECT, null=True, related_name="+", db_index=False
    )
    payee_id = models.CharField(blank=True, default="", db_default="")
    payee_id_on_record = models.CharField(blank=True, default="", db_default="")

    remaining = models.DecimalField(
        **MONEY,
        default=Decimal(0),
        db_default=0,
        help_text="What a recovery has still to collect, or what a write-off still forgives.",
    )
    collected = models.DecimalField(
        **MONEY, default=Decimal(0), db_default=0, help_text="The sum of a recovery's receipts."
    )
    is_unconfirmed = models.BooleanField(
        default=False,
        db_default=False,
        help_text="Version 0.1.0 approved it, and kept no record of what happened afterwards.",
    )
    status = models.GeneratedField(
        expression=Case(
            When(
                RECOVERY & Q(is_unconfirmed=True), then=Value(AdjustmentProgress.TO_CONFIRM.value)
            ),
            When(RECOVERY & Q(remaining__gt=0), then=Value(AdjustmentProgress.TO_COLLECT.value)),
            When(RECOVERY & Q(collected=-F("amount")), then=Value(AdjustmentProgress.REPAID.value)),
            When(RECOVERY, then=Value(AdjustmentProgress.UNCOLLECTED.value)),
            When(WRITE_OFF & Q(remaining=0), then=Value(AdjustmentProgress.LAPSED.value)),
            default="stage",
        ),
        output_field=models.CharField(),
        db_persist=True,
        choices=[*AdjustmentStage.choices, *AdjustmentProgress.choices],
    )

    loaded_with = (*Payment.loaded_with, "payment", "proposed_by", "approved_by")
    TONES = {
        **{"open": "warn", "proposed": "info", "resolved": "good"},
        **{"to_confirm": "warn", "to_collect": "warn", "repaid": "good"},
    }

    url_name = "adjustment"

    class Meta:
        indexes = [
            models.Index(fields=["agreement", "month"], name="adjustment_by_agreement"),
            models.Index(fields=["status", "id"], name="adjustment_by_status"),
        ]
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
                condition=Q(stage=AdjustmentStage.SUPERSEDED)
                | Q(stage=AdjustmentStage.OPEN, resolution="", proposed_by=None, approved_by=None)
                | ~Q(resolution="")
                & Q(proposed_by__isnull=False)
                & (
                    Q(stage=AdjustmentStage.PROPOSED, approved_by=None)
                    | Q(stage=AdjustmentStage.RESOLVED, approved_by__isnull=False)
                    & (Q(approved_by__lt=F("proposed_by")) | Q(approved_by__gt=F("proposed_by")))
                ),
                name="adjustment_stage",
            ),
            models.CheckConstraint(
                condition=Q(remaining=0, collected=0)
                | (RECOVERY | WRITE_OFF & Q(collected=0))
                & Q(remaining__gte=0, collected__gte=0)
                & Q(remaining__lte=Abs("amount") - F("collected")),
                name="adjustment_balance",
            ),
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            only_moves(
                "stage",
                {
                    AdjustmentStage.OPEN: [AdjustmentStage.PROPOSED, AdjustmentStage.SUPERSEDED],
                    AdjustmentStage.PROPOSED: [
                        AdjustmentStage.OPEN,
                        AdjustmentStage.RESOLVED,
                        AdjustmentStage.SUPERSEDED,
                    ],
                    AdjustmentStage.RESOLVED: [
                        AdjustmentStage.RESOLVED,
                        AdjustmentStage.SUPERSEDED,
                    ],
                },
            ),
            pgtrigger.ReadOnly(name="pinned", fields=["agreement", "month", "amount", "payment"]),
            pgtrigger.Protect(
                name="as_approved",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__stage=AdjustmentStage.RESOLVED)
                & pgtrigger.Q(
                    *(
                        (f"old__{name}__df", pgtrigger.F(f"new__{name}"))
                        for name in DECISION_FIELDS
                    ),
                    _connector=Q.OR,
                ),
            ),
        ]

    @property
    def size(self) -> Decimal:
        return abs(self.amount)

    @property
    def is_recovery(self) -> bool:
        """Return whether two officers have agreed that the family is to repay it."""
        return self.status in RECOVERY_STATUSES

    @property
    def live_receipts(self) -> models.QuerySet["RecoveryReceipt"]:
        """Return the receipts that have not been canceled, oldest first."""
        return self.receipts.filter(cancels=None, cancellation=None).order_by("pk")

    @property
    def has_payment_from_elsewhere(self) -> bool:
        """Return whether its month has a payment that was made without being released here."""
        payments = Payment.objects.filter(agreement=self.agreement_id, month=self.month)
        return payments.filter(fence__regex=r"^(older|restore|payer):").exists()


class RecoveryReceipt(models.Model):
    """Money that a family repaid. One is canceled by a second row with the opposite amount."""

    adjustment = models.ForeignKey(Adjustment, models.PROTECT, related_name="receipts")
    amount = models.DecimalField(**MONEY)
    received_on = models.DateField()
    reference = models.CharField(blank=True)
    cancels = models.OneToOneField("self", models.PROTECT, null=True, related_name="cancellation")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(amount__gt=0, cancels__isnull=True)
                | Q(amount__lt=0, cancels__isnull=False),
                name="receipt_sign",
            )
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.amount} on {self.received_on}"
