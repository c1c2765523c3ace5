from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext

from workbench.authority.models.subjects import Subject
from workbench.authority.roles import Role
from workbench.authority.scope import Scope
from workbench.database.guards import append_only, guard, kept


class Installation(models.Model):
    """The one row that says what this database is, and which journal key belongs to it."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    is_demo = models.BooleanField()
    key_fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_installation")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return "demo" if self.is_demo else "installation"


class PolicyVersion(Subject):
    """One text of the policy. It is a proposal until the gate points to it."""

    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    digest = models.CharField(max_length=64)

    url_name = "policy_version"

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return gettext("Policy version %(version)s") % {"version": self.pk}

    @classmethod
    def visible_to(cls, access: Scope) -> models.QuerySet["PolicyVersion"]:
        if access.is_machine or access.covers(None, Role.ADMINISTRATOR, Role.AUDITOR):
            return cls.objects.all()
        in_force = cls.objects.filter(pk__in=Gate.objects.values("policy"))
        return in_force if access.grants else in_force.none()


class Gate(models.Model):
    """The one row that every authority transaction reads."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    policy = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="+")
    epoch = models.PositiveIntegerField(default=1)
    paused = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    checkpoint_at = models.DateTimeField(null=True)
    allowed_people = ArrayField(
        models.BigIntegerField(),
        null=True,
        help_text="From a restore until its access is confirmed: the only people who can sign in.",
    )

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(id=1), name="one_gate"),
            models.CheckConstraint(
                condition=Q(paused=False) | Q(checkpoint_at__isnull=False) & ~Q(reason=""),
                name="pause_is_explained",
            ),
        ]
        triggers = [guard(), kept()]

    def __str__(self) -> str:
        return "paused" if self.paused else "open"

    def shuts_out(self, person_id: int) -> bool:
        return self.allowed_people is not None and person_id not in self.allowed_people
