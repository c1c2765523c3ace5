from collections.abc import Sequence

import pgtrigger
from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper

from reviews.agreements.models import MONEY
from reviews.payments.models.payments import MonthKey, Payment
from workbench.database.guards import guard, kept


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
