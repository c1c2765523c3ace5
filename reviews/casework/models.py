from django.db import models
from django.db.models import Q
from django.urls import reverse

from deliveries.recipients.models import Recipient
from reviews.agreements.models import MONEY, STOPPING_OUTCOMES, Review, is_null, not_null
from reviews.codes import ReviewOutcome, WhoseDeath
from workbench.authority.access import AccessContext
from workbench.authority.models import Person, Subject
from workbench.database.guards import append_only, guard
from workbench.files.models import StoredFile


class Findings(Subject):
    """What a caseworker found in a review, exactly as it was submitted."""

    review = models.ForeignKey(Review, models.PROTECT, related_name="submissions")
    submitted_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    submitted_at = models.DateTimeField()
    completed_on = models.DateField()
    outcome = models.CharField(choices=ReviewOutcome)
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
                condition=Q(outcome=ReviewOutcome.CHANGED, reason="")
                & not_null("monthly_amount", "effective_on")
                | is_null("monthly_amount", "effective_on")
                & (
                    Q(outcome=ReviewOutcome.CONTINUED, reason="")
                    | Q(outcome__in=STOPPING_OUTCOMES) & ~Q(reason="")
                ),
            )
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.get_outcome_display()


class Draft(models.Model):
    """Unfinished findings, which anyone who may submit them can continue."""

    saved_by = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    saved_at = models.DateTimeField()
    answers = models.JSONField()
    file_ids = models.JSONField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"Draft by {self.saved_by}"


class Evidence(models.Model):
    """A file that was submitted with findings."""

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
