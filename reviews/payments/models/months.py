from datetime import date

from django.db import models
from django.db.models import Q
from django.urls import reverse

from reviews.agreements.models import Agreement
from reviews.payments.codes import QueueState
from workbench.authority.access import AccessContext
from workbench.authority.models import Subject
from workbench.database.guards import append_only, guard, kept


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
