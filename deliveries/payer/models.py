import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import pgtrigger
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext

from deliveries.payer import codes
from deliveries.payer.codes import AttemptOutcome, CommandState, EndReason, PendingClass, Stage
from deliveries.transports.contract import with_code
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Person, Place, Subject
from workbench.authority.roles import Role
from workbench.database.guards import guard, kept, only_moves, revised

PROGRESS_FIELDS = ("stage", "hold", "fenced_at", "ended_at", "why")
CLASS_FIELDS = ("finding", "classified_in", "named_in")
SENDING_FIELDS = ("state", "outcome", "status", "reply", "tries", "due_at", "lease_ends_at")
NAMED_IN = "The epoch of the pause in which a release owner authorized it."


def open_command() -> models.FilteredRelation:
    """Return the relation to an admission's unfinished command, which queries name `open`."""
    return models.FilteredRelation("commands", condition=Q(commands__state__in=codes.OPEN))


class Admission(Subject):
    """One person's decision to send one payment to the payer, and what came of it."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="+", db_index=False)
    month = models.DateField()
    payment = models.BigIntegerField(db_index=True, help_text="Its id in the application.")
    reference = models.CharField(help_text="The hold's.")
    payee = models.CharField()
    amount = models.DecimalField(max_digits=20, decimal_places=2)
    currency = models.CharField()
    intent = models.UUIDField(unique=True, help_text="Its fence's id, and so its bind intent.")
    organization = models.CharField()
    admitted_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    admitted_at = models.DateTimeField()

    stage = models.CharField(choices=Stage, default=Stage.HOLDING)
    hold = models.UUIDField(null=True)
    fenced_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    why = models.CharField(choices=EndReason, blank=True)
    finding = models.CharField(choices=PendingClass, blank=True)
    classified_in = models.PositiveIntegerField(null=True, help_text="The gate's epoch then.")
    named_in = models.PositiveIntegerField(null=True, help_text=NAMED_IN)
    revision = models.PositiveIntegerField(default=1)

    loaded_with: ClassVar[Sequence[str]] = ("case__owner", "admitted_by")
    TONES = {
        **{"holding": "info", "binding": "warn", "settling": "warn", "paid": "good"},
        **{"recovery": "good", "quarantine": "bad"},
    }
    url_name = "admission"

    class Meta:
        indexes = [
            models.Index(fields=["case", "month"], name="admission_by_case"),
            models.Index(fields=["stage", "id"], name="admission_by_stage"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["case", "month"],
                condition=Q(stage__in=codes.UNRESOLVED),
                name="one_unresolved_admission",
            ),
            models.UniqueConstraint(
                fields=["payment"], condition=Q(stage=Stage.PAID), name="paid_once"
            ),
            models.CheckConstraint(
                condition=~Q(stage__in=codes.FENCED)
                | Q(hold__isnull=False, fenced_at__isnull=False),
                name="fence_has_a_hold",
            ),
        ]
        triggers = [
            guard(),
            kept(),
            revised(),
            only_moves("stage", codes.STAGE_MOVES),
            pgtrigger.ReadOnly(
                name="pinned", exclude=[*PROGRESS_FIELDS, *CLASS_FIELDS, "revision"]
            ),
        ]

    def __str__(self) -> str:
        return self.reference

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Admission"]:
        return cls.objects.filter(access.sees_case("case__"))

    @classmethod
    def lock(cls, ids: Sequence[int] | models.QuerySet[Any, Any]) -> None:
        Case.lock(cls.objects.filter(pk__in=ids).values("case"))

    @property
    def place(self) -> Place:
        return self.case.place

    @property
    def is_fenced(self) -> bool:
        return self.stage in codes.FENCED

    @property
    def is_quarantined(self) -> bool:
        return self.finding == PendingClass.QUARANTINE

    @cached_property
    def current_command(self) -> "Command | None":
        return self.commands.exclude(state=CommandState.DONE).first()


class PendingCommand(Admission):
    """An admission as release staff see it. They see no cases, so it belongs to no office."""

    loaded_with = ("admitted_by",)
    url_name = "pending_command"

    class Meta:
        proxy = True

    def __str__(self) -> str:
        return gettext("Transfer %(number)s") % {"number": self.pk}

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet[Any]:
        if not access.covers(None, Role.RELEASE, Role.AUDITOR):
            return cls.objects.none()
        return cls.objects.filter(Q(stage__in=codes.UNRESOLVED) | Q(classified_in__isnull=False))

    @property
    def place(self) -> Place:
        return Place()


class Command(models.Model):
    """A request that is saved before it is sent. Every attempt sends exactly this, newly signed."""

    admission = models.ForeignKey(Admission, models.PROTECT, null=True, related_name="commands")
    origin = models.CharField(blank=True, help_text="What asked for it, if no admission did.")
    operation = models.CharField(choices=codes.OPERATIONS, blank=True)
    payer = models.CharField(help_text="The id of the one installation that it may go to.")
    client = models.CharField()
    key = models.CharField()
    path = models.CharField()
    headers = models.TextField(help_text="A JSON object, without the credential.")
    body = models.TextField()
    fingerprint = models.CharField(blank=True)
    record_version = models.CharField()
    actor = models.CharField()
    verdict = models.TextField()
    saved_at = models.DateTimeField()
    named_in = models.PositiveIntegerField(null=True, help_text=NAMED_IN)

    state = models.CharField(choices=CommandState, default=CommandState.WAITING)
    tries = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(null=True, help_text="By the database's clock. Null is at once.")
    lease_ends_at = models.DateTimeField(null=True)
    # These three are copied from the last attempt that ended.
    outcome = models.CharField(choices=AttemptOutcome, blank=True)
    status = models.PositiveSmallIntegerField(null=True)
    reply = models.TextField(blank=True)

    TONES = {**codes.OUTCOME_TONES, "sending": "info", "blocked": "bad"}

    class Meta:
        indexes = [
            models.Index(
                fields=["state", "admission"],
                condition=~Q(state=CommandState.DONE),
                name="command_open",
            ),
            models.Index(fields=["origin"], condition=~Q(origin=""), name="command_by_origin"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["admission", "operation"], name="one_key_for_each_step"
            ),
            # The path is appended to the payer's URL, so any other start could change the host.
            models.CheckConstraint(condition=Q(path__startswith="/"), name="command_path"),
            models.UniqueConstraint(
                fields=["origin"],
                condition=~Q(origin="") & ~Q(state=CommandState.DONE),
                name="one_open_resend",
            ),
        ]
        triggers = [
            guard(),
            kept(),
            only_moves("state", codes.COMMAND_MOVES),
            pgtrigger.ReadOnly(name="pinned", exclude=list(SENDING_FIELDS)),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def saved_headers(self) -> dict[str, str]:
        return dict(json.loads(self.headers))


class Attempt(models.Model):
    """One sending of a command. It is saved first, so it is on record even if its worker dies."""

    command = models.ForeignKey(Command, models.PROTECT, related_name="attempts", db_index=False)
    number = models.PositiveIntegerField()
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    outcome = models.CharField(choices=AttemptOutcome, blank=True)
    status = models.PositiveSmallIntegerField(null=True)
    reply = models.TextField(blank=True)
    is_replay = models.BooleanField(default=False)

    TONES = codes.OUTCOME_TONES

    class Meta:
        constraints = [models.UniqueConstraint(fields=["command", "number"], name="one_attempt")]
        triggers = [
            guard(),
            kept(),
            pgtrigger.Protect(
                name="ends_once",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__ended_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.command_id}/{self.number}"

    @property
    def reply_with_status(self) -> str:
        return with_code(self.status, self.reply)


class Block(models.Model):
    """A legacy command's bar on releasing or repairing one month of one case."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="+", db_index=False)
    month = models.DateField()
    origin = models.CharField(db_index=True, help_text="What put it there: older:12.")
    url = models.CharField(help_text="That thing's page.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "month", "origin"], name="one_block"),
            models.CheckConstraint(condition=Q(month__day=1), name="block_a_month"),
        ]
        triggers = [guard()]

    def __str__(self) -> str:
        return self.origin
