from django.db import models

from cutover.releases.models import Release
from workbench.database.guards import append_only, guard


class Reading(models.Model):
    """A reading holds the conditions' results at a rehearsal, or at the reopening."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="readings")
    is_rehearsal = models.BooleanField()
    at = models.DateTimeField()
    findings = models.JSONField(help_text="Each condition's code, whether it was met, and why.")

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.release_id}: {self.at}"
