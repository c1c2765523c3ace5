from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import orjson
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.clients.models import Client
from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from workbench.authority import tokens
from workbench.authority.access import AccessContext
from workbench.authority.models import Person, Subject
from workbench.authority.roles import Role
from workbench.database.guards import append_only, guard, kept, only_moves, revised
from workbench.people.queries import state_holders

# How far a checkpoint may lie beyond the cutover, or beyond the moment when it is extended.
MAX_CHECKPOINT_DELAY = timedelta(hours=4)
MAX_NOTICE_PERIOD = timedelta(days=14)


class ReleaseKind(models.TextChoices):
    PLANNED = "planned", _("Planned cutover")
    EMERGENCY = "emergency", _("Emergency pause")
    RESTORE = "restore", _("Restore from a backup")


class ReleaseState(models.TextChoices):
    DRAFT = "draft", _("Draft")
    APPROVED = "approved", _("Approved")
    UNDER_WAY = "under_way", _("Under way")
    RESUMED = "resumed", _("Resumed")
    ROLLED_BACK = "rolled_back", _("Rolled back")
    ABANDONED = "abandoned", _("Abandoned")
    # It was under way when a backup was taken, and that backup has been restored.
    SUPERSEDED = "superseded", _("Ended by a restore")


UPCOMING = (ReleaseState.DRAFT, ReleaseState.APPROVED)
TRANSITIONS: dict[str, list[str]] = {
    ReleaseState.DRAFT: [*UPCOMING, ReleaseState.ABANDONED],
    ReleaseState.APPROVED: [*UPCOMING, ReleaseState.UNDER_WAY, ReleaseState.ABANDONED],
    ReleaseState.UNDER_WAY: [
        ReleaseState.UNDER_WAY,
        ReleaseState.RESUMED,
        ReleaseState.ROLLED_BACK,
        ReleaseState.SUPERSEDED,
    ],
}
# The actions that can change what owners approve.
EDIT_ACTIONS = (
    "cutover.plan",
    "cutover.edit",
    "cutover.extend",
    "cutover.recover",
    "cutover.replace",
)


class Release(Subject):
    """A release records one pause. Only a planned one has owners, a runbook and builds."""

    kind = models.CharField(choices=ReleaseKind)
    state = models.CharField(choices=ReleaseState)
    reason = models.TextField(help_text="Every page shows it during the pause.")
    cutover_at = models.DateTimeField()
    checkpoint_at = models.DateTimeField()
    extend_to = models.DateTimeField(null=True, help_text="A checkpoint that awaits approval.")
    owners: "models.ManyToManyField[Person, Owner]" = models.ManyToManyField(
        Person, through="Owner", related_name="+"
    )
    covers = models.TextField(blank=True)
    rollback_rule = models.TextField(blank=True)
    builds = ArrayField(models.CharField(), default=list, help_text="What a rollback may restore.")
    retires: "models.ManyToManyField[Client, Retirement]" = models.ManyToManyField(
        Client, through="Retirement", related_name="+"
    )
    published_on = models.DateField(null=True)
    notice_ends_on = models.DateField(null=True)
    recovery_plan = models.TextField(blank=True)
    accepted = ArrayField(
        models.CharField(), default=list, help_text="Faults in history, named by the recovery plan."
    )
    edition = models.PositiveIntegerField(default=1, help_text="Counts edits.")

    started_at = models.DateTimeField(null=True)
    last_entry = models.BigIntegerField(null=True, help_text="The journal's, as the pause began.")
    mark = models.TextField(blank=True, help_text="Where an emergency's journal check begins.")
    ended_at = models.DateTimeField(null=True)
    needed_protocol_checks = models.BooleanField(
        default=False, db_default=False, help_text="There was a payer or a client when it ended."
    )
    revision = models.PositiveIntegerField(default=1)

    TONES = {"approved": "info", "under_way": "warn", "resumed": "good", "rolled_back": "bad"}
    url_name = "release"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["state"], condition=Q(state=ReleaseState.UNDER_WAY), name="one_under_way"
            ),
            models.CheckConstraint(
                condition=Q(started_at__isnull=False)
                | Q(checkpoint_at__range=(F("cutover_at"), F("cutover_at") + MAX_CHECKPOINT_DELAY)),
                name="checkpoint_is_near",
            ),
            models.CheckConstraint(
                condition=Q(notice_ends_on__lte=F("published_on") + MAX_NOTICE_PERIOD),
                name="notice_is_short",
            ),
        ]
        triggers = [guard(), kept(), revised(), only_moves("state", TRANSITIONS)]

    def __str__(self) -> str:
        return gettext("Release %(number)s") % {"number": self.pk}

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Release"]:
        """Return every release to all staff, because a pause stops everyone."""
        releases = cls.objects.all()
        return releases if access.grants or access.is_machine else releases.none()

    @classmethod
    def under_way(cls) -> "Release | None":
        return cls.objects.filter(state=ReleaseState.UNDER_WAY).first()

    @property
    def is_planned(self) -> bool:
        return self.kind == ReleaseKind.PLANNED

    @property
    def is_upcoming(self) -> bool:
        return self.state in UPCOMING

    @property
    def is_under_way(self) -> bool:
        return self.state == ReleaseState.UNDER_WAY

    def is_overdue(self, now: datetime) -> bool:
        return self.is_under_way and now >= self.checkpoint_at

    def is_owned_by(self, person: Person) -> bool:
        """Return whether they own it. An unplanned pause belongs to all who may act on it."""
        return not self.is_planned or person in self.owned_by

    @cached_property
    def owned_by(self) -> list[Person]:
        return list(self.owners.order_by("name", "pk"))

    @cached_property
    def digest(self) -> str:
        """Return a digest of everything that the owners approve.

        It includes the edition, so that undoing an edit does not revive an approval.
        """
        steps = self.steps.filter(is_dropped=False).order_by("position")
        checks = self.checks.filter(is_dropped=False, code="").order_by("position")
        terms: dict[str, Any] = {
            "release": self.pk,
            "edition": self.edition,
            "reason": self.reason,
            "cutover_at": self.cutover_at.astimezone(UTC),
            "checkpoint_at": (self.extend_to or self.checkpoint_at).astimezone(UTC),
            "owners": sorted(owner.pk for owner in self.owned_by),
            "covers": self.covers,
            "rollback_rule": self.rollback_rule,
            "steps": list(steps.values_list("text", "owner")),
            "checks": list(checks.values_list("text", "needs")),
            "builds": self.builds,
            "retires": sorted(self.retires.values_list("pk", flat=True)),
            "notice": [self.published_on, self.notice_ends_on],
            "recovery_plan": self.recovery_plan,
            "accepted": self.accepted,
        }
        # Left out when empty, so that approvals from before steps had stages still count.
        if preparation_steps := steps.filter(is_preparation=True).count():
            terms["steps_before_the_pause"] = preparation_steps
        return tokens.digest(orjson.dumps(terms).decode())

    def approved_at(self) -> dict[Person, datetime | None]:
        """Return when each owner approved the current edition, or None if they have not."""
        approvals = dict(self.approvals.filter(digest=self.digest).values_list("by", "at"))
        return {owner: approvals.get(owner.pk) for owner in self.owned_by}

    def awaited(self) -> list[Person]:
        """Return the owners who have not approved the current edition."""
        return [owner for owner, at in self.approved_at().items() if at is None]

    def owner_without_role(self) -> Person | None:
        """Return an owner who has lost the release role, so that their approval does not count."""
        release_staff = set(state_holders(Role.RELEASE).values_list("pk", flat=True))
        return next((owner for owner in self.owned_by if owner.pk not in release_staff), None)

    def is_recovering(self) -> bool:
        """Return whether the owners approved a recovery plan after the checkpoint passed."""
        if not self.recovery_plan or self.awaited():
            return False
        return self.approvals.filter(digest=self.digest, at__gte=self.checkpoint_at).exists()


class Owner(models.Model):
    release = models.ForeignKey(Release, models.PROTECT, related_name="+", db_index=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "person"], name="one_owner")]
        triggers = [guard()]

    def __str__(self) -> str:
        return f"{self.release_id}: {self.person_id}"


class Retirement(models.Model):
    release = models.ForeignKey(Release, models.PROTECT, related_name="+", db_index=False)
    client = models.ForeignKey(Client, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "client"], name="one_retirement")]
        triggers = [guard()]

    def __str__(self) -> str:
        return f"{self.release_id}: {self.client_id}"


class Approval(models.Model):
    """An approval is of one edition. It has no note, so it cannot carry a condition."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="approvals", db_index=False)
    digest = models.CharField(max_length=64)
    by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["release", "digest", "by"], name="one_approval")
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.release_id}: {self.by_id}"


class Alert(models.Model):
    """An alert is one email about an overdue checkpoint. It is stored as unknown before sending."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="alerts", db_index=False)
    checkpoint_at = models.DateTimeField()
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(choices=DeliveryState, default=DeliveryState.UNKNOWN)
    reply = models.TextField(blank=True)

    TONES = Delivery.TONES

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["release", "checkpoint_at", "person"], name="alerted_once"
            )
        ]
        triggers = [
            guard(),
            kept(),
            only_moves(
                "state",
                {
                    DeliveryState.UNKNOWN: [
                        DeliveryState.UNKNOWN,
                        DeliveryState.DELIVERED,
                        DeliveryState.REFUSED,
                    ]
                },
            ),
        ]

    def __str__(self) -> str:
        return f"{self.release_id}: {self.person_id}"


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
