from collections.abc import Sequence
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from cutover.releases.models import Release
from workbench.authority.access import AccessContext
from workbench.authority.models import Person, Subject
from workbench.database.guards import append_only, guard, kept, revised


class Evidence(models.IntegerChoices):
    """These are the classes of evidence, weakest first."""

    AUTOMATED = 1, _("Automated")
    STAND_IN = 2, _("Local stand-in")
    OBSERVED = 3, _("Observed in the target environment")


# Every planned release has these. They apply once there is a payer or a service client.
PROTOCOL_CHECKS = {
    "scopes": _("Clients can do only what they are allowed to"),
    "headers": _("Requests and replies have the right headers"),
    "replay": _("A repeated request gets the same answer"),
    "settlement": _("A payment stays locked until the payer's final answer"),
    "readiness": _("A reserved payment can be confirmed"),
    "correction": _("A confirmed payment can be corrected"),
}


class RunbookItem(Subject):
    """This is a step or a check. An edit drops it instead of rewording it, to keep history true."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="%(class)ss")
    position = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True)
    is_dropped = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=1)

    loaded_with = ("release",)

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return self.release.get_absolute_url()

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet[Any]:
        return cls._default_manager.filter(release__in=Release.visible_to(access))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Release.lock(cls._default_manager.filter(pk__in=ids).values("release"))


class Step(RunbookItem):
    owner = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    is_preparation = models.BooleanField(
        default=False, db_default=False, help_text="It can be done before the pause."
    )
    done_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    done_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return self.text

    @property
    def is_too_early(self) -> bool:
        """Return whether it belongs in a pause that has not begun."""
        return not self.is_preparation and self.release.started_at is None

    @property
    def is_done(self) -> bool:
        """Return whether it is done. A step of the pause counts only if marked during the pause."""
        if self.is_preparation or not self.done_at:
            return self.done_at is not None
        began = self.release.started_at
        return began is not None and self.done_at >= began


class Check(RunbookItem):
    code = models.CharField(choices=PROTOCOL_CHECKS, blank=True, help_text="If it is built in.")
    needs = models.PositiveSmallIntegerField(choices=Evidence)

    class Meta:
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return self.text or self.get_code_display()


class Result(models.Model):
    """A result is what one person found for a check. Only the newest counts."""

    of = models.ForeignKey(Check, models.PROTECT, related_name="results")
    passed = models.BooleanField()
    evidence_class = models.PositiveSmallIntegerField(choices=Evidence)
    evidence = models.TextField()
    is_rehearsal = models.BooleanField(help_text="It was recorded before the pause.")
    by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.of_id}: {self.passed}"
