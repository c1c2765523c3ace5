from django.db import models
from django.db.models import Q

from workbench.authority.models.people import Person


class Capability(models.Model):
    """One opened form: who opened it, what it showed and, once spent, what came of it."""

    token = models.CharField(max_length=64, help_text="The token's digest.")
    person = models.ForeignKey(Person, models.PROTECT, db_index=False, related_name="+")
    session = models.CharField(max_length=64, help_text="The session key's digest.")
    action = models.CharField()
    subject_id = models.BigIntegerField()
    pins = models.JSONField()
    selection = models.JSONField(default=dict, help_text="A bulk action's pins, by row.")
    initial = models.JSONField(
        null=True, help_text="Digests of the answers that the form opened with, by field."
    )
    expires_at = models.DateTimeField()
    content = models.CharField(blank=True, help_text="A digest of what was sent with it.")
    outcome = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token"], name="capability_token")]
        indexes = [
            models.Index(
                fields=["expires_at"], condition=Q(outcome__isnull=True), name="capability_unspent"
            )
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject_id}"


class KeptFile(models.Model):
    """A file that was sent with a refused form, kept for its sender's next try at that form."""

    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    action = models.CharField()
    subject_id = models.BigIntegerField()
    digest = models.CharField(max_length=64)
    size = models.BigIntegerField()
    kept_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.digest


class KeptPart(models.Model):
    """Files are split so that no process holds a whole one in memory."""

    file = models.ForeignKey(KeptFile, models.CASCADE, related_name="parts")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Part {self.pk}"
