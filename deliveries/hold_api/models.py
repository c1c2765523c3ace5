from uuid import uuid4

import pgtrigger
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.clients.models import Client, Organization, sees_holds
from workbench.authority.access import AccessContext
from workbench.authority.models import Subject
from workbench.database.guards import append_only, guard, kept, only_moves
from workbench.database.search import search_text
from workbench.tables.identifiers import CleanIdentifier


class HoldState(models.TextChoices):
    LIVE = "live", pgettext_lazy("hold", "Reserved")
    BOUND = "bound", _("Confirmed")
    EXPIRED = "expired", _("Expired")
    RELEASED = "released", pgettext_lazy("hold", "Canceled")


class Hold(Subject):
    """A claim on a reference, for a time, until it is bound."""

    TONES = {HoldState.LIVE.value: "info", HoldState.BOUND.value: "good"}

    public_id = models.UUIDField(default=uuid4, unique=True)
    # Neither is ever deleted, and checking would make all of a client's commands lock one row.
    organization = models.ForeignKey(
        Organization, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    client = models.ForeignKey(
        Client, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    reference = models.CharField(max_length=200)
    payee = models.CharField(max_length=200)
    amount = models.CharField(help_text="As it was fingerprinted, in the currency's places.")
    currency = models.CharField(max_length=3)
    notes = models.TextField(null=True)  # noqa: DJ001 (the protocol tells null from empty)
    state = models.CharField(choices=HoldState, default=HoldState.LIVE.value)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    bind_intent = models.CharField(blank=True)
    ended_at = models.DateTimeField(null=True)
    search = search_text("reference", "payee")

    loaded_with = ("organization", "client")
    url_name = "hold"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "reference"],
                condition=Q(state__in=["live", "bound"]),
                name="one_hold_on_a_reference",
            ),
            models.CheckConstraint(
                condition=Q(state="live", bind_intent="", ended_at=None)
                | Q(state="bound", bind_intent__gt="", ended_at__isnull=False)
                | Q(state__in=["expired", "released"], bind_intent="", ended_at__isnull=False),
                name="hold_state_is_explained",
            ),
        ]
        indexes = [
            models.Index(
                "organization",
                CleanIdentifier("reference"),
                condition=Q(state__in=["live", "bound"]),
                name="hold_by_clean_reference",
            ),
            models.Index(fields=["expires_at"], condition=Q(state="live"), name="hold_live"),
            models.Index(
                fields=["id"], condition=Q(state__in=["expired", "released"]), name="hold_ended"
            ),
        ]
        triggers = [
            guard(),
            kept(),
            only_moves("state", {"live": ["bound", "expired", "released"]}),
            pgtrigger.ReadOnly(
                name="pinned", exclude=["state", "bind_intent", "ended_at", "search"]
            ),
        ]

    def __str__(self) -> str:
        return self.reference

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Hold"]:
        return cls.objects.all() if sees_holds(access) else cls.objects.none()


class Receipt(Subject):
    """One command and its reply, which is kept forever and given to every replay."""

    client = models.ForeignKey(
        Client, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    idempotency_key = models.CharField(max_length=255)
    fingerprint = models.CharField()
    operation = models.CharField()
    protocol_version = models.CharField()
    hold = models.ForeignKey(Hold, models.PROTECT, null=True, related_name="receipts")
    bind_intent = models.CharField(blank=True)
    body = models.TextField(help_text="As it was sent.")
    status = models.PositiveSmallIntegerField()
    reply = models.TextField()
    outcome = models.CharField(help_text="The hold's state, the settlement, or the problem.")
    at = models.DateTimeField()
    search = search_text("idempotency_key")

    loaded_with = ("client__organization", "hold")
    url_name = "served_command"

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=Q(status__gte=400), name="receipt_refused")
        ]
        constraints = [
            models.UniqueConstraint(fields=["client", "idempotency_key"], name="one_receipt_a_key")
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.idempotency_key

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Receipt"]:
        return cls.objects.all() if sees_holds(access) else cls.objects.none()


class Tombstone(models.Model):
    """The promise that this intent never binds this hold."""

    hold = models.ForeignKey(Hold, models.PROTECT, db_index=False, related_name="tombstones")
    intent = models.CharField(max_length=255)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["hold", "intent"], name="one_tombstone")]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.intent
