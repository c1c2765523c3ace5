from django.db import models

from workbench.authority.models.people import Person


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
