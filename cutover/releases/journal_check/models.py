from datetime import datetime, timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models

from cutover.releases.models import Release
from workbench.database.guards import guard, kept

STALLED_AFTER = timedelta(minutes=1)


class JournalRun(models.Model):
    release = models.ForeignKey(Release, models.PROTECT, related_name="journal_runs")
    since = models.TextField(blank=True, help_text="A mark. With none, it reads everything.")
    is_claimed = models.BooleanField(default=False)
    beat_at = models.DateTimeField()
    entries = models.BigIntegerField(default=0)
    expected = models.BigIntegerField(help_text="About how many entries it will read.")
    records = models.BigIntegerField(default=0)

    ended_at = models.DateTimeField(null=True)
    mark = models.TextField(blank=True, help_text="How far it got.")
    faults = ArrayField(models.CharField(), default=list, help_text="The first of each kind.")
    unnamed = models.BigIntegerField(default=0, help_text="How many more it found.")

    class Meta:
        triggers = [guard(), kept()]

    def __str__(self) -> str:
        return f"{self.release_id}: {self.pk}"

    def is_alive(self, now: datetime) -> bool:
        """Return whether it is still going. If its worker died, someone must ask for another."""
        return self.ended_at is None and now - self.beat_at < STALLED_AFTER
