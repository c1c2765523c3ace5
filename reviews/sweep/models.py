from datetime import timedelta

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement, Review
from reviews.codes import PER_DIEM_BEGINS, REVIEW_OVERDUE, SUSPENSION_LAPSED, Status
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, Person, Place, Subject
from workbench.authority.roles import CASE_READERS, Role
from workbench.database.guards import append_only, guard, kept, only_moves

PREVIEW_LIFETIME = timedelta(minutes=30)
SCHEDULED = Q(office__isnull=True)


class Leg(models.TextChoices):
    SUSPEND = "suspend", _("To suspend")
    TERMINATE = "terminate", _("To end")
    HANDOFF = "handoff", _("To hand off")


# The status and reason that each leg gives an agreement.
EFFECTS: dict[str, tuple[Status, str]] = {
    Leg.SUSPEND: (Status.SUSPENDED, REVIEW_OVERDUE),
    Leg.TERMINATE: (Status.TERMINATED, SUSPENSION_LAPSED),
    Leg.HANDOFF: (Status.TERMINATED, PER_DIEM_BEGINS),
}
# The warning that must precede each leg. A handoff needs none, as the per diem is already paid.
WARNINGS: dict[Leg, str] = {Leg.SUSPEND: "suspension_warning", Leg.TERMINATE: "lapse_warning"}


class Hold(models.TextChoices):
    """Why a candidate is held back. Where several apply, it is listed under the first."""

    REVIEWED = "reviewed", _("Its review is complete, so it can be reinstated")
    AWAITING = "awaiting", _("Its findings are waiting for approval")
    FINDINGS = "findings", _("Findings were recently submitted, returned or withdrawn")
    UNWARNED = "unwarned", _("The family was not warned in time")


class RunState(models.TextChoices):
    PREVIEWED = "previewed", _("Previewed")
    EXECUTING = "executing", _("Running")
    OBSERVED = "observed", _("Checked only")
    COMPLETED = "completed", _("Completed")
    FAILED = "failed", _("Failed")
    EXPIRED = "expired", _("Expired")


FINISHED = (RunState.OBSERVED, RunState.COMPLETED, RunState.FAILED)
# A state can lead to itself, so that a run can renew its lease or record its announcement.
MOVES: dict[str, list[RunState]] = {
    RunState.PREVIEWED: [RunState.EXECUTING, RunState.EXPIRED],
    RunState.EXECUTING: [RunState.EXECUTING, *FINISHED],
    **{state: [state] for state in FINISHED},
}


class Failure(models.TextChoices):
    PAUSED = "paused", _("This sweep stopped because the workbench was paused.")
    CRASHED = "crashed", _("This sweep was interrupted or never started. Tell your administrator.")
    NOT_PERMITTED = (
        "not_permitted",
        _("This sweep stopped because the person who started it is no longer allowed to run it."),
    )
    ERROR = "error", _("An error stopped this sweep. Tell your administrator.")


class Announcement(models.TextChoices):
    """What became of a finished run's event."""

    PREPARED = "prepared"
    FAILED = "failed"


class RowResult(models.TextChoices):
    CHANGED = "changed", _("Changed")
    MOVED_ON = "moved_on", _("It no longer needed this action")
    HELD = "held", _("It was held back after the preview")
    NOT_PERMITTED = "not_permitted", _("The person who ran the sweep is not allowed to change it")
    SWITCHED_OFF = "switched_off", _("The automatic action was turned off")
    BUSY = "busy", _("Someone else was changing it at the time")


class Run(Subject):
    """One sweep: either the daily one, or a person's preview and its execution."""

    as_of = models.DateField()
    state = models.CharField(choices=RunState)
    created_at = models.DateTimeField()

    office = models.ForeignKey(Office, models.PROTECT, null=True, db_index=False, related_name="+")
    previewed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    waived = ArrayField(models.CharField(choices=Hold), default=list)
    reason = models.TextField(blank=True, help_text="Why held-back rows were included.")

    executed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    started_at = models.DateTimeField(null=True)
    lease_ends_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    failure = models.CharField(choices=Failure, blank=True)
    announcement = models.CharField(choices=Announcement, blank=True)

    loaded_with = ("office", "previewed_by", "executed_by")
    TONES = {"previewed": "warn", "executing": "info", "completed": "good", "failed": "bad"}
    url_name = "sweep"

    class Meta:
        indexes = [
            models.Index(
                fields=["id"],
                condition=Q(state=RunState.PREVIEWED) | Q(state__in=FINISHED, announcement=""),
                name="run_loose_end",
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["as_of"], condition=SCHEDULED, name="one_run_a_day"),
            models.UniqueConstraint(
                fields=["state"], condition=Q(state=RunState.EXECUTING), name="one_run_at_a_time"
            ),
            models.CheckConstraint(
                condition=Q(state=RunState.EXECUTING) ^ Q(lease_ends_at__isnull=True),
                name="running_has_lease",
            ),
            models.CheckConstraint(
                condition=Q(state=RunState.FAILED) ^ Q(failure=""), name="failed_says_why"
            ),
            models.CheckConstraint(
                condition=Q(waived=[]) | Q(previewed_by__isnull=False) & ~Q(reason=""),
                name="only_a_person_waives",
            ),
        ]
        triggers = [guard(), kept(), only_moves("state", MOVES)]

    def __str__(self) -> str:
        return gettext("Sweep %(number)s") % {"number": self.pk}

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Run"]:
        """Return the runs that the person may see. Only a run's rows say anything about cases."""
        if access.is_machine or access.covers(None, *CASE_READERS):
            return cls.objects.all()
        if not access.holds(*CASE_READERS):
            return cls.objects.none()
        has_visible_rows = Exists(Row.visible_to(access).filter(run=OuterRef("pk")))
        return cls.objects.filter(
            SCHEDULED | access.within("office", *CASE_READERS) | has_visible_rows
        )

    @staticmethod
    def out_of_date(access: AccessContext) -> Q:
        """Match the previews that are too old to execute, but are not yet marked as expired."""
        too_old = Q(created_at__lt=access.now - PREVIEW_LIFETIME) | ~Q(as_of=access.today)
        return Q(state=RunState.PREVIEWED) & too_old

    @property
    def place(self) -> Place:
        return Place(self.office_id)

    @property
    def label(self) -> str:
        """Return the name that groups the run's journal entries."""
        return f"sweep-{self.pk}"


class Row(models.Model):
    """An agreement that a run found. Its result commits with the change to the agreement."""

    run = models.ForeignKey(Run, models.PROTECT, db_index=False, related_name="rows")
    # Neither target is ever deleted, and a foreign key check would make a preview lock them all.
    agreement = models.ForeignKey(
        Agreement, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="sweep_rows"
    )
    review = models.ForeignKey(
        Review, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    leg = models.CharField(choices=Leg)
    hold = models.CharField(choices=Hold, blank=True)
    is_ready = models.BooleanField(help_text="Nothing holds it back, or a person included it.")
    is_chosen = models.BooleanField(help_text="It is ready, and the run is to enforce its leg.")
    result = models.CharField(choices=RowResult, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["leg"], condition=Q(result=RowResult.CHANGED), name="row_changed")
        ]
        constraints = [
            models.UniqueConstraint(fields=["run", "agreement"], name="one_row_a_run"),
            models.CheckConstraint(
                condition=Q(is_chosen=True, is_ready=True) | Q(is_chosen=False, result=""),
                name="only_chosen_rows_change",
            ),
        ]
        triggers = [
            guard(),
            kept(),
            only_moves("result", {"": RowResult}),
            pgtrigger.ReadOnly(name="pins", exclude=["result"]),
        ]

    def __str__(self) -> str:
        return f"{self.leg} {self.agreement_id}"

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Row"]:
        """Return the rows that the person may see, avoiding joins since whole runs are counted."""
        if access.is_machine or access.covers(None, Role.AUDITOR):
            return cls.objects.all()
        if access.covers(None, *CASE_READERS):
            hidden = Case.objects.filter(restricted=True).exclude(access.sees_case())
            return cls.objects.exclude(agreement__pk__in=hidden.values("pk"))
        return cls.objects.filter(agreement__pk__in=Case.visible_to(access).values("pk"))


class Handoff(models.Model):
    """A record that a per diem had begun while its agreement was still live."""

    agreement = models.ForeignKey(
        Agreement, models.PROTECT, db_index=False, related_name="handoffs"
    )
    per_diem_from = models.DateField()
    run = models.ForeignKey(Run, models.PROTECT, db_index=False, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agreement", "per_diem_from"], name="one_handoff")
        ]
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"{self.agreement_id} from {self.per_diem_from}"


class Skip(models.Model):
    """A time that the daily run had to wait for another run. The metrics count these."""

    at = models.DateTimeField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.at.isoformat()
