from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pgtrigger
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext

from reviews.payments.codes import BatchState
from reviews.payments.models.payments import Payment
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, Person, Place, Subject
from workbench.authority.roles import Role
from workbench.database.guards import append_only, guard, kept, only_moves, revised
from workbench.journal.models import Entry
from workbench.journal.queries import history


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
    url_name = "batch"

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

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Batch"]:
        """Return the batches of the reader's offices, without those that hold a hidden case.

        A count and a total would reveal that case, except to whoever released the batch.
        """
        batches = cls.objects.filter(access.within("office", Role.FINANCE, Role.AUDITOR))
        if access.is_machine or access.covers(None, Role.AUDITOR):
            return batches
        closed = Case.objects.filter(restricted=True).exclude(pk__in=access.granted_cases)
        hidden = BatchLine.objects.filter(payment__agreement__in=closed.values("pk"))
        return batches.filter(Q(released_by=access.person) | ~Q(pk__in=hidden.values("batch")))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Payment.lock(BatchLine.objects.filter(batch__in=ids).values("payment"))
        super().lock(ids)

    @property
    def place(self) -> Place:
        return Place(self.office_id)

    @property
    def fence(self) -> str:
        return f"batch:{self.pk}"

    @cached_property
    def may_have_been_paid(self) -> bool:
        """Return whether it is open and a restore may have lost the record of its payment."""
        if self.state != BatchState.RELEASED:
            return False
        released = history(*self.key).filter(action="batch.release").values("pk")
        return Entry.objects.filter(action="restore.forget", pk__gt=released[:1]).exists()

    def is_partly_hidden_from(self, access: AccessContext) -> bool:
        if not (cases := access.sees_case()):
            return False
        hidden = Case.objects.exclude(cases).values("pk")
        return self.lines.filter(payment__agreement__in=hidden).exists()


class BatchLine(models.Model):
    """A payment in a batch. The line stays even if the batch is withdrawn."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="lines", db_index=False)
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="lines")

    class Meta:
        db_table = "payments_line"
        constraints = [models.UniqueConstraint(fields=["batch", "payment"], name="one_line")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.payment_id} in {self.batch_id}"
