import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from deliveries.protocol.wire import Scope
from workbench.authority.access import AccessContext
from workbench.authority.models import Subject
from workbench.authority.roles import Role
from workbench.database.guards import guard, kept, revised
from workbench.database.search import search_text

APP_LABEL = "holds"  # These tables are created by the hold API's migrations.
# Fingerprints and tokens carry these names, so they never change.
NAME_PATTERN = r"[a-z0-9][a-z0-9._-]{0,59}"
DEFAULT_CALLS_A_MINUTE = 30_000


def sees_clients(access: AccessContext) -> bool:
    roles = (Role.ADMINISTRATOR, Role.AUDITOR, Role.FINANCE, Role.RELEASE)
    return access.is_machine or access.covers(None, *roles)


def sees_holds(access: AccessContext) -> bool:
    return access.is_machine or access.covers(None, Role.FINANCE, Role.AUDITOR)


class Organization(Subject):
    """A partner, whose clients share its holds and can use no other partner's."""

    code = models.CharField(max_length=60, unique=True)
    name = models.CharField(max_length=200)
    is_active = models.BooleanField(default=True)
    revision = models.PositiveIntegerField(default=1)

    url_name = "organization"

    class Meta:
        app_label = APP_LABEL
        triggers = [guard(), kept(), revised(), pgtrigger.ReadOnly(name="pinned", fields=["code"])]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Organization"]:
        return cls.objects.all() if sees_clients(access) else cls.objects.none()


class Client(Subject):
    """A program that calls the API. Its revision also counts changes to its keys."""

    name = models.CharField(max_length=60, unique=True)
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="clients")
    scopes = ArrayField(models.CharField())
    calls_a_minute = models.PositiveIntegerField(default=DEFAULT_CALLS_A_MINUTE)
    is_active = models.BooleanField(default=True)
    retired_at = models.DateTimeField(null=True, help_text="It creates and binds nothing new.")
    revision = models.PositiveIntegerField(default=1)
    search = search_text("name")

    loaded_with = ("organization",)
    url_name = "client"

    class Meta:
        app_label = APP_LABEL
        constraints = [
            models.CheckConstraint(
                condition=Q(scopes=[Scope.CREATE.value])
                | Q(scopes__contained_by=[each.value for each in Scope if each != Scope.CREATE]),
                name="a_creator_has_no_other_scope",
            )
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            pgtrigger.ReadOnly(name="pinned", fields=["name", "organization"]),
        ]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Client"]:
        return cls.objects.all() if sees_clients(access) else cls.objects.none()


class PublicKey(models.Model):
    """A client's key. It can never move, so that one secret never has two clients' scopes."""

    client = models.ForeignKey(Client, models.PROTECT, related_name="keys")
    pem = models.TextField()
    algorithm = models.CharField()
    thumbprint = models.CharField(max_length=64, unique=True)
    added_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        app_label = APP_LABEL
        triggers = [
            guard(),
            kept(),
            pgtrigger.ReadOnly(name="pinned", fields=["client", "pem", "thumbprint"]),
            pgtrigger.Protect(
                name="stays_revoked",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__revoked_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.algorithm} {self.thumbprint[:16]}"


class Meter(models.Model):
    """A client's count of calls in this minute. It has no guard, so it counts during a pause."""

    client = models.OneToOneField(Client, models.PROTECT, primary_key=True, related_name="meter")
    minute = models.BigIntegerField()
    calls = models.PositiveIntegerField()
    last_call_at = models.DateTimeField()

    class Meta:
        app_label = APP_LABEL

    def __str__(self) -> str:
        return f"{self.client_id}: {self.calls}"
