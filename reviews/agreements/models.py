from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext

from deliveries.recipients.models import Recipient
from reviews.agreements.ordering import AmountOrder
from reviews.codes import (
    STATUS_AFTER,
    ReviewKind,
    ReviewOutcome,
    ReviewStage,
    ReviewState,
    Status,
    WhoseDeath,
)
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Person, Place, Subject
from workbench.database import compiled
from workbench.database.guards import append_only, guard, kept, only_moves, revised
from workbench.files.models import StoredFile

MONEY: dict[str, Any] = {"max_digits": 14, "decimal_places": 2}
STOPPING_OUTCOMES = list(STATUS_AFTER)


class Agreement(Subject):
    """An agreement to pay a caregiver a monthly amount for a child or client.

    Its status and amount are copied from its newest `Interval` and `Terms`, so that lists can
    filter and sort by them.
    """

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
    url_name = "case"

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

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Agreement"]:
        return cls.objects.filter(access.sees_case("case__"))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        """Lock the cases, and then their current caregivers, who may be sent a notice."""
        Case.lock(ids)
        Recipient.lock(cls.referred_to(ids, "caregiver"))

    @property
    def place(self) -> Place:
        return self.case.place

    @cached_property
    def open_reviews(self) -> dict[str, "Review"]:
        """Return the open reviews by kind, cached so that a page and its capability agree."""
        reviews = _open_reviews().models(agreement=self.pk)
        for review in reviews:
            review.agreement = self
        return {review.kind: review for review in reviews}

    def payee_for(self, month: date) -> Recipient:
        """Return who is paid for a month. For many agreements, prefetch `handovers__former`."""
        later = [handover for handover in self.handovers.all() if handover.first_month > month]
        return min(later, key=lambda handover: handover.pk).former if later else self.caregiver


class Terms(models.Model):
    """A monthly amount from a date. A newer row overrides it from that row's date."""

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
    """An agreement's status from a date. A newer row overrides it from that row's date."""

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
    """A change of caregiver. Earlier months are paid to the former one, however late."""

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="handovers")
    former = models.ForeignKey(Recipient, models.PROTECT, db_index=False, related_name="+")
    first_month = models.DateField(help_text="Never before that of an earlier handover.")

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(first_month__day=1), name="whole_months")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.former} until {self.first_month}"


def not_null(*names: str) -> Q:
    """Match rows that have all these columns set.

    A CHECK constraint passes when its condition is NULL, so constraints must test for NULL
    explicitly.
    """
    return Q(*((f"{name}__isnull", False) for name in names))


def is_null(*names: str) -> Q:
    return Q(*((f"{name}__isnull", True) for name in names))


class Review(Subject):
    """A paper review or renewal of an agreement. One of each kind can be open at a time."""

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="reviews")
    kind = models.CharField(choices=ReviewKind)
    due_on = models.DateField()
    previous = models.ForeignKey(
        "self", models.PROTECT, null=True, db_index=False, related_name="+"
    )
    state = models.CharField(choices=ReviewState, default=ReviewState.OPEN)
    superseded_on = models.DateField(null=True)
    revision = models.PositiveIntegerField(default=1)

    stage = models.CharField(choices=ReviewStage, default=ReviewStage.TO_DO)
    stage_at = models.DateTimeField(null=True)
    findings = models.ForeignKey(
        "Findings", models.PROTECT, null=True, db_index=False, related_name="+"
    )
    draft = models.ForeignKey("Draft", models.PROTECT, null=True, db_index=False, related_name="+")
    verdict = models.TextField(blank=True, help_text="The approver's note, or why it came back.")

    outcome = models.CharField(choices=ReviewOutcome, blank=True)
    completed_on = models.DateField(null=True)
    completed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    terms = models.ForeignKey(Terms, models.PROTECT, null=True, db_index=False, related_name="+")
    interval = models.ForeignKey(
        Interval, models.PROTECT, null=True, db_index=False, related_name="+"
    )

    loaded_with = (
        *(f"agreement__{related}" for related in Agreement.loaded_with),
        "findings__submitted_by",
    )
    TONES = {
        "submitted": "info",
        "returned": "warn",
        "completed": "good",
        "continued": "good",
        "continued_with_changes": "info",
        "suspended": "warn",
        "terminated": "bad",
    }
    url_name = "review"

    class Meta:
        indexes = [
            models.Index(
                fields=["due_on", "id"],
                condition=Q(state=ReviewState.OPEN),
                include=["agreement"],
                name="review_due",
            ),
            models.Index(
                fields=["state", "due_on", "id"],
                condition=Q(kind=ReviewKind.PAPER),
                name="review_paper",
            ),
            models.Index(
                fields=["due_on", "id"],
                condition=Q(state=ReviewState.OPEN, stage=ReviewStage.SUBMITTED),
                name="review_submitted",
            ),
            models.Index(
                fields=["completed_on", "id"],
                condition=Q(state=ReviewState.COMPLETED),
                name="review_done",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["agreement", "kind"],
                condition=Q(state=ReviewState.OPEN),
                name="one_open_slot",
            ),
            models.CheckConstraint(
                name="review_codes",
                condition=Q(
                    kind__in=ReviewKind.values,
                    state__in=ReviewState.values,
                    stage__in=ReviewStage.values,
                ),
            ),
            models.CheckConstraint(
                name="review_stage",
                condition=Q(stage=ReviewStage.TO_DO) | not_null("findings", "stage_at"),
            ),
            models.CheckConstraint(
                name="review_completion",
                condition=Q(state=ReviewState.COMPLETED)
                & not_null("completed_on", "completed_by", "findings")
                & ~Q(outcome="")
                | ~Q(state=ReviewState.COMPLETED)
                & is_null("completed_on", "completed_by")
                & Q(outcome=""),
            ),
            models.CheckConstraint(
                name="review_supersession",
                condition=Q(state=ReviewState.SUPERSEDED) ^ is_null("superseded_on"),
            ),
            models.CheckConstraint(
                name="review_links",
                condition=Q(outcome__in=["", ReviewOutcome.CONTINUED])
                & is_null("terms", "interval")
                | Q(outcome=ReviewOutcome.CHANGED, kind=ReviewKind.RENEWAL)
                & not_null("terms")
                & is_null("interval")
                | Q(outcome__in=STOPPING_OUTCOMES) & not_null("interval") & is_null("terms"),
            ),
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            only_moves("state", {ReviewState.OPEN: ReviewState}),
        ]

    def __str__(self) -> str:
        return gettext("%(kind)s of %(reference)s") % {
            "kind": self.get_kind_display(),
            "reference": self.agreement,
        }

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Review"]:
        return cls.objects.filter(access.sees_case("agreement__case__"))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Agreement.lock(cls.referred_to(ids, "agreement"))

    @property
    def place(self) -> Place:
        return self.agreement.place

    @property
    def is_open(self) -> bool:
        return self.state == ReviewState.OPEN

    @property
    def awaits_approval(self) -> bool:
        return self.is_open and self.stage == ReviewStage.SUBMITTED

    @property
    def has_unfinished_work(self) -> bool:
        return self.state != ReviewState.COMPLETED and bool(self.draft_id or self.findings_id)

    def was_overdue(self, day: date) -> bool:
        """Return whether this open review was overdue on a day, even if since rescheduled."""
        review: Review | None = self
        while review and review.outcome in ("", ReviewOutcome.TERMINATED):
            if review.due_on < day <= (review.superseded_on or review.completed_on or day):
                return True
            review = review.previous
        return False

    @cached_property
    def files(self) -> list[StoredFile]:
        """Return the files of its draft or, if it has none, of its latest findings."""
        if self.draft:
            return list(StoredFile.objects.filter(pk__in=self.draft.file_ids).order_by("pk"))
        if self.findings is None:
            return []
        return [each.file for each in self.findings.evidence.select_related("file").order_by("pk")]


@compiled.statement  # Every decision runs it twice.
def _open_reviews() -> models.QuerySet[Review]:
    reviews = Review.objects.filter(agreement=compiled.Parameter("agreement"))
    return reviews.filter(state=ReviewState.OPEN).order_by("due_on")
