from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models import Q
from django.urls import reverse

from deliveries.recipients.models import Recipient
from reviews.agreements.ordering import AmountOrder
from reviews.codes import ReviewState, Status, WhoseDeath
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Place, Subject
from workbench.database.guards import append_only, guard, kept, revised

if TYPE_CHECKING:
    from reviews.casework.models import Review

MONEY: dict[str, Any] = {"max_digits": 14, "decimal_places": 2}


class Agreement(Subject):
    """Its status and amount are copies of its newest interval and terms, kept for lists."""

    case = models.OneToOneField(Case, models.PROTECT, primary_key=True)
    programme = models.CharField()
    caregiver = models.ForeignKey(Recipient, models.PROTECT, related_name="+")
    start_date = models.DateField()
    status = models.CharField(choices=Status)
    status_since = models.DateField()
    status_reason = models.CharField(blank=True)
    whose_death = models.CharField(choices=WhoseDeath, blank=True, default="", db_default="")
    is_reviewed = models.BooleanField(
        default=False, help_text="The overdue review that it is suspended for is now complete."
    )
    monthly_amount = models.DecimalField(**MONEY)
    terms_since = models.DateField()
    per_diem_from = models.DateField(null=True)
    payable_from = models.DateField(help_text="No earlier month is ever paid.")
    imported_on = models.DateField(null=True)
    import_digest = models.CharField(blank=True, help_text="Of the row that it came from.")
    revision = models.PositiveIntegerField(default=1)

    loaded_with = ("case__office", "case__owner", "caregiver__owner")
    TONES = {"pending": "info", "active": "good", "suspended": "warn", "terminated": "plain"}

    class Meta:
        indexes = [
            models.Index(AmountOrder("monthly_amount"), name="agreement_amount_order"),
            models.Index(fields=["case"], condition=Q(is_reviewed=True), name="reviewed"),
            models.Index(
                fields=["status", "case"], condition=~Q(status=Status.ACTIVE), name="not_active"
            ),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(status__in=Status.values), name="agreement_status"),
            models.CheckConstraint(condition=Q(payable_from__day=1), name="payable_from_a_month"),
        ]
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return self.case.reference

    def get_absolute_url(self) -> str:
        return reverse("case", args=[self.pk])

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Agreement"]:
        return cls.objects.filter(access.sees_case("case__"))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        """The case, then whoever is its caregiver once that is held, as a notice may follow."""
        Case.lock(ids)
        Recipient.lock(cls.referred_to(ids, "caregiver"))

    @property
    def place(self) -> Place:
        return self.case.place

    @cached_property
    def open_reviews(self) -> dict[str, "Review"]:
        """By kind, as first read. What a page shows and what its form pins are then the same."""
        found = self.reviews.filter(state=ReviewState.OPEN).order_by("due_on")
        return {review.kind: review for review in found}

    def payee_for(self, month: date) -> Recipient:
        """Who is paid for a month. For many, prefetch `handovers__former`."""
        later = [handover for handover in self.handovers.all() if handover.first_month > month]
        return min(later, key=lambda handover: handover.pk).former if later else self.caregiver


class Terms(models.Model):
    """A monthly amount from a date. A later row takes over from its own date on."""

    class Cause(models.TextChoices):
        START = "start"
        AMENDMENT = "amendment"
        RENEWAL = "renewal"
        CORRECTION = "correction"

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="terms")
    monthly_amount = models.DecimalField(**MONEY)
    starts_on = models.DateField()
    cause = models.CharField(choices=Cause)
    renewal_due = models.DateField(null=True, help_text="The renewal that a renewal set.")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(monthly_amount__gte=0), name="terms_not_negative"),
            models.CheckConstraint(
                condition=Q(cause="renewal") ^ Q(renewal_due__isnull=True), name="renewal_sets_due"
            ),
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.monthly_amount} from {self.starts_on}"

    @property
    def is_correction(self) -> bool:
        return self.cause == self.Cause.CORRECTION


class Interval(models.Model):
    """A status from a date. A later row takes over from its own date on."""

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="intervals")
    status = models.CharField(choices=Status)
    starts_on = models.DateField()
    reason = models.CharField(blank=True)
    is_correction = models.BooleanField(default=False)

    TONES = Agreement.TONES

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.status} from {self.starts_on}"


class Handover(models.Model):
    """A change of caregiver. Months before it stay the former one's, whenever they are paid."""

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="handovers")
    former = models.ForeignKey(Recipient, models.PROTECT, db_index=False, related_name="+")
    first_month = models.DateField(help_text="Never before that of an earlier handover.")

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(first_month__day=1), name="whole_months")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.former} until {self.first_month}"
