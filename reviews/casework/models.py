from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils.translation import gettext

from deliveries.recipients.models import Recipient
from reviews.agreements.models import MONEY, Agreement, Interval, Terms
from reviews.codes import STATUS_AFTER, Outcome, ReviewKind, ReviewState, Stage, WhoseDeath
from workbench.authority.access import AccessContext
from workbench.authority.models import Person, Place, Subject
from workbench.database.guards import append_only, guard, kept, only_moves, revised
from workbench.files.models import StoredFile

COMPLETION = ("completed_on", "completed_by")
STOPPING = list(STATUS_AFTER)


def _set(*names: str) -> Q:
    """A NULL would pass a CHECK, so every shape below says outright what is set and what is not."""
    return Q(*((f"{name}__isnull", False) for name in names))


def _unset(*names: str) -> Q:
    return Q(*((f"{name}__isnull", True) for name in names))


class Review(Subject):
    """A slot in an agreement's chain of reviews."""

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="reviews")
    kind = models.CharField(choices=ReviewKind)
    due_on = models.DateField()
    previous = models.ForeignKey(
        "self", models.PROTECT, null=True, db_index=False, related_name="+"
    )
    state = models.CharField(choices=ReviewState, default=ReviewState.OPEN)
    superseded_on = models.DateField(null=True)
    revision = models.PositiveIntegerField(default=1)

    stage = models.CharField(choices=Stage, default=Stage.TO_DO)
    stage_at = models.DateTimeField(null=True)
    findings = models.ForeignKey(
        "Findings", models.PROTECT, null=True, db_index=False, related_name="+"
    )
    draft = models.ForeignKey("Draft", models.PROTECT, null=True, db_index=False, related_name="+")
    verdict = models.TextField(blank=True, help_text="The approver's note, or why it came back.")

    outcome = models.CharField(choices=Outcome, blank=True)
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
                Lower("stage"),  # For the reason, see `queries.SUBMITTED`.
                "due_on",
                "id",
                condition=Q(state=ReviewState.OPEN, stage=Stage.SUBMITTED),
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
                    kind__in=ReviewKind.values, state__in=ReviewState.values, stage__in=Stage.values
                ),
            ),
            models.CheckConstraint(
                name="review_stage", condition=Q(stage=Stage.TO_DO) | _set("findings", "stage_at")
            ),
            models.CheckConstraint(
                name="review_completion",
                condition=Q(state=ReviewState.COMPLETED)
                & _set(*COMPLETION, "findings")
                & ~Q(outcome="")
                | ~Q(state=ReviewState.COMPLETED) & _unset(*COMPLETION) & Q(outcome=""),
            ),
            models.CheckConstraint(
                name="review_supersession",
                condition=Q(state=ReviewState.SUPERSEDED) ^ _unset("superseded_on"),
            ),
            models.CheckConstraint(
                name="review_links",
                condition=Q(outcome__in=["", Outcome.CONTINUED]) & _unset("terms", "interval")
                | Q(outcome=Outcome.CHANGED, kind=ReviewKind.RENEWAL)
                & _set("terms")
                & _unset("interval")
                | Q(outcome__in=STOPPING) & _set("interval") & _unset("terms"),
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

    def get_absolute_url(self) -> str:
        return reverse("review", args=[self.pk])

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
        return self.is_open and self.stage == Stage.SUBMITTED

    @property
    def has_unfinished_work(self) -> bool:
        return self.state != ReviewState.COMPLETED and bool(self.draft_id or self.findings_id)

    @cached_property
    def files(self) -> list[StoredFile]:
        """Those of its draft or, with none, of its last submission."""
        if self.draft:
            return list(StoredFile.objects.filter(pk__in=self.draft.file_ids).order_by("pk"))
        if self.findings is None:
            return []
        return [each.file for each in self.findings.evidence.select_related("file").order_by("pk")]


class Findings(Subject):
    """One submission, exactly as it was made."""

    review = models.ForeignKey(Review, models.PROTECT, related_name="submissions")
    submitted_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    submitted_at = models.DateTimeField()
    completed_on = models.DateField()
    outcome = models.CharField(choices=Outcome)
    monthly_amount = models.DecimalField(null=True, **MONEY)
    effective_on = models.DateField(null=True)
    reason = models.CharField(blank=True)
    whose_death = models.CharField(choices=WhoseDeath, blank=True, default="", db_default="")
    deceased = models.ForeignKey(
        Recipient,
        models.PROTECT,
        null=True,
        db_index=False,
        related_name="+",
        help_text="The caregiver whose death they report.",
    )
    note = models.TextField(blank=True)
    evidence_reference = models.CharField(max_length=200, blank=True)

    TONES = Review.TONES

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="findings_proposal",
                condition=Q(outcome=Outcome.CHANGED, reason="")
                & _set("monthly_amount", "effective_on")
                | _unset("monthly_amount", "effective_on")
                & (
                    Q(outcome=Outcome.CONTINUED, reason="")
                    | Q(outcome__in=STOPPING) & ~Q(reason="")
                ),
            )
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.get_outcome_display()


class Draft(models.Model):
    """Findings as far as they were typed. Whoever may submit them can carry on from here."""

    saved_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    saved_at = models.DateTimeField()
    answers = models.JSONField()
    file_ids = models.JSONField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"Draft by {self.saved_by}"


class Evidence(models.Model):
    findings = models.ForeignKey(Findings, models.PROTECT, related_name="evidence")
    file = models.ForeignKey(StoredFile, models.PROTECT, db_index=False, related_name="+")

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.file.name

    def get_absolute_url(self) -> str:
        return reverse("evidence", args=[self.pk])

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Evidence"]:
        return cls.objects.filter(access.sees_case("findings__review__agreement__case__"))
