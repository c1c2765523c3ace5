from collections.abc import Sequence

import pgtrigger
from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper

from reviews.agreements.models import MONEY
from reviews.payments.models.payments import Payment
from workbench.database.guards import guard, kept


class Disbursement(models.Model):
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
    def waiting(cls, agreement_ids: Sequence[int]) -> list[tuple[int, "Disbursement"]]:
        """Those of these agreements that are not counted yet, each with its agreement's id."""
        found = cls.objects.raw(
            """SELECT outlay.*, its.id AS agreement FROM payments_outlay AS outlay
            JOIN authority_case AS its ON upper(its.reference) = upper(outlay.reference)
            WHERE outlay.payment_id IS NULL AND its.id = ANY(%s) ORDER BY outlay.part""",
            [list(agreement_ids)],
        )
        return [(vars(outlay)["agreement"], outlay) for outlay in found]
