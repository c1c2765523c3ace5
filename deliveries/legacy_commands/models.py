from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pgtrigger
from django.db import models
from django.db.models import Q
from django.db.models.lookups import Exact
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.clients.models import Client
from deliveries.legacy_commands.receipts import LegacyReceipt
from deliveries.payer.codes import CommandState
from deliveries.payer.models import Command
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Person, Subject
from workbench.authority.roles import Role
from workbench.database.guards import append_only, guard, kept, revised
from workbench.database.search import search_text
from workbench.tables.identifiers import IdentifierKey, identifier_key


class Direction(models.TextChoices):
    SENT = "sent", _("To the payer")
    SERVED = "served", _("From a partner")


class LegacyClass(models.TextChoices):
    """The four classes, and the two half-way points of those that take two people."""

    QUARANTINE = "quarantine", _("Needs checking")
    RECOVERY = "recovery", _("Safe to send again")
    SUCCESS = "success", _("Paid")
    PROPOSED = "proposed", _("Awaiting a second approver")
    NOT_DONE = "not_done", _("Not paid")
    READ = "read", _("Receipt read, awaiting a second person")


class Meaning(models.TextChoices):
    """What a person says that a receipt means, when it proves nothing by itself."""

    PAID = "paid", _("The payment was made")
    NOT_PAID = "not_paid", _("The payment was not made, and never will be")


ORIGIN_PREFIX = "older:"  # A block, a payment or a resend names a command by this and its id.
PROVEN = (LegacyClass.SUCCESS, LegacyClass.NOT_DONE)
TONES = {
    "quarantine": "bad",
    "recovery": "warn",
    "proposed": "warn",
    "read": "warn",
    "success": "good",
}

AGREE = "older.agree"  # Agreeing with a reading of a receipt can record either proven class.
# The action that records each class.
RECORDED_BY = {
    LegacyClass.QUARANTINE: "older.quarantine",
    LegacyClass.RECOVERY: "older.recovery",
    LegacyClass.SUCCESS: "older.success",
    LegacyClass.PROPOSED: "older.not_done",
    LegacyClass.NOT_DONE: "older.approve",
    LegacyClass.READ: "older.read_receipt",
}


class OlderCommand(Subject):
    """A legacy command, as the legacy system recorded it.

    It belongs to the whole agency and not to its case, since those who classify it see no cases.
    """

    direction = models.CharField(choices=Direction)
    idempotency_key = models.CharField()
    caller = models.CharField()
    reference = models.CharField()
    body = models.TextField()
    actor = models.CharField()
    time = models.DateTimeField()
    # These are blank where nothing was recorded.
    record_version = models.CharField(blank=True)
    path = models.CharField(blank=True)
    headers = models.JSONField(default=list, help_text="Names and values, without credentials.")
    receipt_status = models.PositiveSmallIntegerField(null=True)
    receipt_body = models.TextField(blank=True)

    agreement = models.CharField(help_text="The part of the reference that names one.")
    month = models.DateField(null=True)
    search = search_text("idempotency_key", "caller")

    # These change after the import. `finding` and `client` copy the newest classification's.
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    is_linked = models.BooleanField(default=False, help_text="A person chose its case and month.")
    recorded_month = models.DateField(null=True, help_text="Its month before it was linked.")
    is_in_doubt = models.BooleanField(
        default=False, help_text="Version 0.1.0 called it a success on a receipt that proves none."
    )
    is_counted = models.BooleanField(default=False, help_text="Its case's month knows it was paid.")
    finding = models.CharField(choices=LegacyClass, default=LegacyClass.QUARANTINE.value)
    client = models.ForeignKey(Client, models.PROTECT, null=True, related_name="+", db_index=False)
    revision = models.PositiveIntegerField(default=1)

    loaded_with = ("case", "client")
    TONES = TONES
    url_name = "older_command"

    class Meta:
        indexes = [
            models.Index(IdentifierKey("agreement"), "month", name="older_by_agreement"),
            models.Index(fields=["month"], condition=Q(case=None), name="older_unmatched"),
            models.Index(fields=["reference"], name="older_by_reference"),
            models.Index(fields=["finding", "id"], name="older_by_finding"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["idempotency_key", "caller", "direction"], name="one_older_key"
            ),
            models.UniqueConstraint(
                fields=["client", "idempotency_key"], name="one_older_key_a_client"
            ),
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            pgtrigger.ReadOnly(
                name="pinned",
                exclude=[
                    *("case", "month", "is_linked", "recorded_month", "is_in_doubt"),
                    *("is_counted", "finding", "client", "revision", "search"),
                ],
            ),
        ]

    def __str__(self) -> str:
        return gettext("Old system payment %(number)s") % {"number": self.pk}

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["OlderCommand"]:
        return cls.objects.all() if access.covers(None, Role.RELEASE) else cls.readable_by(access)

    @classmethod
    def readable_by(cls, access: AccessContext) -> models.QuerySet["OlderCommand"]:
        """Return the commands whose reference, body and receipt this person may read too."""
        if access.is_machine or access.covers(None, Role.AUDITOR):
            return cls.objects.all()
        seen = access.sees_case("case__")
        return cls.objects.filter(
            seen | Q(case=None) if access.covers(None, Role.FINANCE) else seen
        )

    def is_readable_by(self, access: AccessContext) -> bool:
        return self.readable_by(access).filter(pk=self.pk).exists()

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Case.lock(cls.objects.filter(pk__in=ids).values("case"))
        super().lock(ids)

    @property
    def origin(self) -> str:
        return f"{ORIGIN_PREFIX}{self.pk}"

    @property
    def is_served(self) -> bool:
        return self.direction == Direction.SERVED

    @property
    def blocks(self) -> bool:
        """Return whether it blocks its month. A success does so until its payment is counted."""
        uncounted = self.finding == LegacyClass.SUCCESS and not self.is_counted
        return self.case_id is not None and (uncounted or self.finding not in PROVEN)

    @cached_property
    def history(self) -> list["Classification"]:
        """Return its classifications, newest first."""
        return list(self.classifications.select_related("by", "client").order_by("-pk"))

    def last(self, finding: LegacyClass) -> "Classification | None":
        return next((each for each in self.history if each.finding == finding), None)

    @cached_property
    def resends(self) -> list[Command]:
        return list(Command.objects.filter(origin=self.origin).order_by("-pk"))

    def unanswered_resends(self) -> models.QuerySet[Command]:
        return Command.objects.filter(origin=self.origin).exclude(state=CommandState.DONE)

    @property
    def receipts(self) -> list[LegacyReceipt]:
        """Return what the other end answered, first and when sent again, and what was pasted in."""
        answers = [(self.receipt_body, self.receipt_status)]
        answers += [(each.reply, each.status) for each in reversed(self.resends)]
        found = [LegacyReceipt(text, status) for text, status in answers if status]
        pasted = dict.fromkeys(each.receipt for each in reversed(self.history) if each.receipt)
        known = {receipt.text for receipt in found}
        return found + [LegacyReceipt(text) for text in pasted if text not in known]

    @property
    def success(self) -> "Classification | None":
        """Return the classification that proved it paid, unless that is in doubt or was undone."""
        proven = next((each for each in self.history if each.finding in PROVEN), None)
        still_holds = proven and proven.finding == LegacyClass.SUCCESS and not self.is_in_doubt
        return proven if still_holds else None

    @property
    def has_accepted_receipt(self) -> bool:
        return any(receipt.is_accepted for receipt in self.receipts)

    @property
    def paid_its_month_twice(self) -> bool:
        return any(each.was_paid_already for each in self.history)

    def usual_client(self) -> int | None:
        """Return its client's id or, if it has none, the only one that its caller is mapped to."""
        if self.client_id or not self.is_served:
            return self.client_id
        mapped = OlderCommand.objects.filter(caller=self.caller).exclude(client=None)
        clients = list(mapped.values_list("client", flat=True).distinct()[:2])
        return clients[0] if len(clients) == 1 else None

    def others_in_its_month(self) -> models.QuerySet["OlderCommand"]:
        if self.month is None:
            return OlderCommand.objects.none()
        same_agreement = Q(Exact(IdentifierKey("agreement"), identifier_key(self.agreement)))
        same = Q(case=self.case_id) if self.case_id else Q(same_agreement, case=None)
        return OlderCommand.objects.filter(same, month=self.month).exclude(pk=self.pk)


class Classification(models.Model):
    """One person's finding about a legacy command, with the evidence for it."""

    command = models.ForeignKey(OlderCommand, models.PROTECT, related_name="classifications")
    finding = models.CharField(choices=LegacyClass)
    evidence = models.TextField()
    by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField()
    receipt = models.TextField(blank=True)
    meaning = models.CharField(choices=Meaning, blank=True, help_text="As a person read it.")
    amount = models.DecimalField(max_digits=14, decimal_places=2, null=True)
    client = models.ForeignKey(Client, models.PROTECT, null=True, related_name="+", db_index=False)
    was_paid_already = models.BooleanField(default=False, help_text="Its month, by something else.")
    payer = models.CharField(blank=True, help_text="The installation that it was reconciled with.")
    payer_client = models.CharField(blank=True, help_text="What that one knows its caller as.")

    TONES = TONES

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.command_id} {self.finding}"
