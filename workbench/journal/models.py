import hashlib
import hmac
from functools import cached_property
from typing import Any

import orjson
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse

from workbench.database.guards import append_only, guard
from workbench.journal.signing import signed_values, signer

REFUSED = "refused"
# The subject types that an administrator manages, and so may read the history of.
ADMINISTERED = (
    "person",
    "office",
    "policyversion",
    "upload",
    "channel",
    "endpoint",
    "client",
    "organization",
)
# The actions that decide who held which role. A person's other entries are mostly sign-ins.
OF_AUTHORITY = ("grant.add", "grant.revoke", "person.add", "person.disable", "person.enable")
APPROVALS = ("review.approve", "review.approve_and_reinstate")
# Ids are not in the order of time: a long transaction takes its ids late.
NEWEST = ["at", "id"]


class Entry(models.Model):
    """One change. The columns are for finding it, and `detail` is the rest, as JSON text."""

    at = models.DateTimeField()
    action = models.CharField()
    subject_type = models.CharField(blank=True)
    subject_id = models.BigIntegerField(null=True)
    # What these point to is never deleted, so a foreign key check would only cost time.
    case = models.ForeignKey(
        "authority.Case",
        models.DO_NOTHING,
        null=True,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )
    office = models.ForeignKey(
        "authority.Office",
        models.DO_NOTHING,
        null=True,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )
    actor = models.ForeignKey(
        "authority.Person",
        models.DO_NOTHING,
        null=True,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )
    run = models.CharField(blank=True)
    detail = models.TextField()
    mac = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(fields=["case", "id"], name="entry_by_case"),
            models.Index(fields=["subject_type", "subject_id", "id"], name="entry_by_subject"),
            models.Index(fields=NEWEST, name="entry_by_time"),
            # Each filter has an index in the list's order. The other filters' columns come last,
            # so that a rare combination is sifted in the index and not in the table.
            models.Index(fields=["action", *NEWEST, "office", "actor"], name="entry_by_action"),
            models.Index(
                fields=["office", *NEWEST, "actor", "action"],
                condition=Q(office__isnull=False),
                name="entry_by_office",
            ),
            models.Index(
                fields=["actor", *NEWEST, "office", "action"],
                condition=Q(actor__isnull=False),
                name="entry_by_actor",
            ),
            models.Index(
                fields=["run", *NEWEST, "office", "action"],
                condition=~Q(run=""),
                name="entry_by_run",
            ),
            models.Index(
                fields=[*NEWEST, "action"],
                condition=Q(subject_type__in=ADMINISTERED),
                name="entry_administered",
            ),
            models.Index(
                fields=["actor", "at"], condition=Q(action=REFUSED), name="entry_refusals"
            ),
            models.Index(
                fields=["subject_id", "action", "id"],
                condition=Q(action__in=OF_AUTHORITY),
                name="entry_of_authority",
            ),
            # `entry_by_action` is in order within one action, and their report lists two.
            models.Index(
                fields=[*NEWEST, "office", "subject_id"],
                condition=Q(action__in=APPROVALS),
                name="entry_approvals",
            ),
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.pk} {self.action}"

    def get_absolute_url(self) -> str:
        return reverse("entry", args=[self.pk])

    @cached_property
    def is_genuine(self) -> bool:
        return signer()(signed_values(self)) == self.mac

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Return the parsed `detail`, or nothing if the entry is damaged and could say anything."""
        return dict(orjson.loads(self.detail)) if self.is_genuine else {}


def sign(message: bytes) -> bytes:
    """Return an HMAC under the journal key, which the database's owner does not have."""
    return hmac.digest(settings.JOURNAL_KEY.encode(), message, hashlib.sha256)


def key_fingerprint() -> str:
    return sign(b"fingerprint").hex()
