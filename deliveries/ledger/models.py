from functools import cached_property

import pgtrigger
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower, Now
from django.urls import reverse
from django.utils.translation import gettext

from deliveries.codes import (
    OUTCOMES,
    POSSIBLE_REPEAT,
    TRANSITIONS,
    ChannelName,
    DeliveryState,
    FindingResult,
    Obstacle,
)
from deliveries.kinds import KIND_LABELS
from deliveries.recipients.models import Recipient, Tie
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Person, Place, PolicyVersion, Subject
from workbench.authority.models.subjects import IdsOrQuery
from workbench.authority.roles import CASE_READERS
from workbench.database.cases import first_match
from workbench.database.guards import ACTION_SETTING, append_only, guard, kept, only_moves, revised
from workbench.lazy import StrOrPromise

# A change of state may write these. A trigger keeps every other column as it was prepared.
MUTABLE_FIELDS = ("state", "obstacle", "reply", "sender", "lease_ends_at", "moved_at")
ELECTRONIC = Q(channel__in=[ChannelName.EMAIL, ChannelName.TELEGRAM])
RESTORE_ACTION = "cutover.restore"
# A restore also makes waiting rows unknown. The trigger `unsent_is_known` lets nothing else do so.
FROM_PREPARED = [*TRANSITIONS[DeliveryState.PREPARED], DeliveryState.UNKNOWN]

# What became known after a row's last change of state. `Delivery` has a property for each.
LATER_FACTS = {"never_went": F("current_finding__never_went"), "late_state": F("late_reply__state")}
# A row's outcome is the first of these that fits, or else its state.
LATER_OUTCOMES: dict[str, Q] = {
    FindingResult.LOST: Q(never_went=True),
    FindingResult.ARRIVED: Q(never_went=False),
    DeliveryState.DELIVERED: Q(late_state=DeliveryState.DELIVERED),
    POSSIBLE_REPEAT: Q(obstacle=Obstacle.RESTORED),
}


class Channel(Subject):
    """A way of sending. In rehearsal, only test recipients are sent to, and other rows wait."""

    name = models.CharField(choices=ChannelName, unique=True)
    is_live = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=1)

    class Meta:
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return self.get_name_display()

    def get_absolute_url(self) -> str:
        return reverse("deliveries")

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Channel"]:
        return cls.objects.all()


class Endpoint(Subject):
    """A webhook endpoint from the host's settings. Its row is made when it is first disabled."""

    name = models.CharField(unique=True)
    is_enabled = models.BooleanField()
    revision = models.PositiveIntegerField(default=1)

    class Meta:
        triggers = [guard(), kept(), revised()]

    def __str__(self) -> str:
        return gettext("Webhook endpoint %s") % self.name

    def get_absolute_url(self) -> str:
        return reverse("deliveries")

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Endpoint"]:
        return cls.objects.all()


class SendDelay(models.Model):
    """A time until which no worker may call a provider, or one of its chats."""

    name = models.CharField(primary_key=True)
    ends_at = models.DateTimeField()
    strikes = models.PositiveIntegerField(help_text="How many rests in a row failures have earned.")
    reason = models.TextField(blank=True)

    class Meta:
        db_table = "deliveries_rest"
        triggers = [guard()]

    def __str__(self) -> str:
        return self.name


class Delivery(Subject):
    """One row of the ledger: one message, and at most one call to its provider.

    An event has no recipient or owner, may have no case, and its address names an endpoint.
    An older claim has no channel, address or text.
    """

    kind = models.CharField()
    about = models.CharField(blank=True, help_text="What it concerns, as its sender names it.")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="deliveries")
    recipient = models.ForeignKey(Recipient, models.PROTECT, null=True, related_name="deliveries")
    recipient_epoch = models.PositiveIntegerField(null=True)
    owner = models.ForeignKey(Person, models.PROTECT, null=True, db_index=False, related_name="+")
    role = models.CharField(default="caregiver", help_text="The recipient's part in the case.")
    channel = models.CharField(choices=ChannelName, blank=True)
    address = models.TextField(blank=True)
    language = models.CharField()
    subject = models.TextField()
    body = models.TextField()
    template_digest = models.CharField(max_length=64)
    policy = models.ForeignKey(PolicyVersion, models.PROTECT, db_index=False, related_name="+")
    business_day = models.DateField()
    authorized_as = models.CharField(help_text="The action of the proof that prepared it.")
    authorized_by = models.ForeignKey(
        Person, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    attempt = models.UUIDField(unique=True)
    message_id = models.CharField()
    predecessor = models.OneToOneField("self", models.PROTECT, null=True, related_name="successor")
    prepared_at = models.DateTimeField()

    state = models.CharField(choices=DeliveryState, default=DeliveryState.PREPARED)
    obstacle = models.CharField(choices=Obstacle, blank=True)
    reply = models.TextField(blank=True, help_text="The receipt, or what went wrong.")
    sender = models.IntegerField(null=True, help_text="The worker that still owes its outcome.")
    lease_ends_at = models.DateTimeField(null=True)
    moved_at = models.DateTimeField()

    loaded_with = ("case", "recipient", "owner")
    revision_field = "state"
    TONES = {
        "prepared": "plain",
        "sending": "info",
        "delivered": "good",
        "audited": "good",
        "refused": "bad",
        "unknown": "warn",
        "cancelled": "bad",
        "legacy_unknown": "warn",
        "possible_repeat": "warn",
        "arrived": "good",
        "lost": "bad",
    }
    url_name = "delivery"

    class Meta:
        indexes = [
            models.Index(
                fields=["state", "channel", "id"],
                condition=~Q(state=DeliveryState.AUDITED),
                name="delivery_unfinished",
            ),
            models.Index(
                fields=["channel", "prepared_at", "id"],
                condition=Q(state=DeliveryState.PREPARED) & ~Q(channel=ChannelName.WEBHOOK),
                name="delivery_waiting",
            ),
            models.Index(
                fields=["address", "prepared_at", "id"],
                condition=Q(state=DeliveryState.PREPARED, channel=ChannelName.WEBHOOK),
                name="event_waiting",
            ),
            models.Index(Lower("address"), condition=ELECTRONIC, name="delivery_by_address"),
            models.Index(fields=["kind", "id"], name="delivery_by_kind"),
            # A page of emails soon turns up without an index.
            models.Index(
                fields=["channel", "id"],
                condition=~Q(channel=ChannelName.EMAIL),
                name="delivery_by_channel",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["about", "kind", "recipient", "business_day"],
                condition=Q(predecessor__isnull=True) & ~Q(about=""),
                name="prepared_once",
            ),
            models.UniqueConstraint(
                fields=["recipient", "business_day", "kind"],
                condition=Q(state=DeliveryState.LEGACY_UNKNOWN),
                name="claimed_once",
            ),
            models.CheckConstraint(
                condition=Q(channel=ChannelName.WEBHOOK) ^ Q(recipient__isnull=False),
                name="only_events_lack_a_recipient",
            ),
            models.CheckConstraint(
                condition=~Q(state__in=[DeliveryState.DELIVERED, DeliveryState.AUDITED])
                | ~Q(reply=""),
                name="delivered_has_receipt",
            ),
            models.CheckConstraint(
                condition=~Q(state=DeliveryState.SENDING)
                | (Q(channel=ChannelName.LETTER) ^ Q(lease_ends_at__isnull=False)),
                name="sending_has_lease",
            ),
            models.CheckConstraint(
                condition=Q(state=DeliveryState.CANCELLED) ^ Q(obstacle=""),
                name="cancelled_says_why",
            ),
        ]
        triggers = [
            guard(),
            kept(),
            only_moves("state", TRANSITIONS | {DeliveryState.PREPARED: FROM_PREPARED}),
            pgtrigger.Protect(
                name="unsent_is_known",
                operation=pgtrigger.Update,
                condition=pgtrigger.Condition(
                    f"(OLD.state = '{DeliveryState.PREPARED}'"
                    f" AND NEW.state = '{DeliveryState.UNKNOWN}'"
                    f" AND current_setting('{ACTION_SETTING}') <> '{RESTORE_ACTION}')"
                ),
            ),
            pgtrigger.ReadOnly(name="pins", exclude=list(MUTABLE_FIELDS)),
            pgtrigger.Protect(
                name="starts_prepared",
                operation=pgtrigger.Insert,
                condition=~pgtrigger.Q(new__state=DeliveryState.PREPARED.value)
                & ~pgtrigger.Q(new__state=DeliveryState.LEGACY_UNKNOWN.value),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.case}: {self.kind_label}" if self.case else str(self.kind_label)

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Delivery"]:
        seen = access.sees_case("case__")
        if seen and access.covers(None, *CASE_READERS):
            seen |= Q(case=None)
        return cls.objects.filter(seen)

    @classmethod
    def lock(cls, ids: IdsOrQuery) -> None:
        Tie.lock_cases_and_recipients(cls.objects.filter(pk__in=ids))
        super().lock(ids)

    @property
    def place(self) -> Place:
        return Place(self.case.office_id if self.case else None, self.owner, self.case)

    @property
    def kind_label(self) -> StrOrPromise:
        return KIND_LABELS.get(self.kind, self.kind)

    @cached_property
    def never_went(self) -> bool | None:
        """Return whether the newest finding says that it did not arrive, or None without one."""
        return self.current_finding.never_went if hasattr(self, "current_finding") else None

    @cached_property
    def late_state(self) -> str | None:
        """Return the state that the provider's reply called for, if that reply came too late."""
        is_late = self.state == DeliveryState.UNKNOWN and hasattr(self, "late_reply")
        return self.late_reply.state if is_late else None

    @property
    def outcome(self) -> str:
        """Return the latest that is known. A list gets it from `queries.with_outcome`."""
        return first_match(LATER_OUTCOMES, self, default=self.state)

    def get_outcome_display(self) -> StrOrPromise:
        return OUTCOMES[self.outcome]

    @property
    def sentence(self) -> str:
        """Describe its outcome in a sentence."""
        if self.state == DeliveryState.CANCELLED:
            return gettext("Not sent: %s.") % self.get_obstacle_display()
        match self.outcome:
            case FindingResult.LOST:
                return gettext("Staff recorded that it did not arrive.")
            case FindingResult.ARRIVED:
                return gettext("Staff recorded that it arrived.")
            case DeliveryState.DELIVERED if self.late_state:
                return gettext("The delivery service replied late that it took it.")
            case DeliveryState.UNKNOWN if self.late_state == DeliveryState.REFUSED:
                return gettext("The delivery service replied late that it did not take it.")
            case DeliveryState.PREPARED:
                return gettext("It has not gone out yet.")
            case DeliveryState.SENDING if self.channel == ChannelName.LETTER:
                return gettext("It is in a batch. Nobody has confirmed that it was mailed.")
            case DeliveryState.SENDING:
                return gettext("It is going out now.")
            case DeliveryState.REFUSED if self.channel == ChannelName.LETTER:
                return gettext("It was in a batch, but was not mailed.")
            case DeliveryState.REFUSED:
                return gettext("The delivery service did not take it.")
            case DeliveryState.UNKNOWN:
                return gettext(
                    "The workbench cannot tell whether it went out, and will not try again by "
                    "itself."
                )
            case DeliveryState.LEGACY_UNKNOWN:
                return gettext("The old system began to send it, and may have finished.")
        if self.channel == ChannelName.LETTER:
            return gettext("It was mailed.")
        return gettext("The delivery service took it.")


class LateReply(models.Model):
    """A provider's reply that came after its row had become unknown, which is a final state."""

    delivery = models.OneToOneField(
        Delivery, models.PROTECT, primary_key=True, related_name="late_reply"
    )
    state = models.CharField(choices=DeliveryState, help_text="What the row would have become.")
    reply = models.TextField()
    received_at = models.DateTimeField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.reply


class CurrentFinding(models.Model):
    """The result of the newest finding on a row. The evidence is kept in `attention`."""

    delivery = models.OneToOneField(
        Delivery, models.PROTECT, primary_key=True, related_name="current_finding"
    )
    never_went = models.BooleanField()

    class Meta:
        db_table = "deliveries_verdict"
        triggers = [guard(), kept()]

    def __str__(self) -> str:
        return "never went" if self.never_went else "arrived"


class PossibleRepeat(models.Model):
    """A pattern for notices that may repeat one that was sent between a backup and its restore.

    Each notice that matches waits for a supervisor. A blank case, kind or `about` matches any.
    """

    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    after_case = models.BigIntegerField(
        default=0, db_default=0, help_text="It covers only the cases with a higher id."
    )
    kind = models.CharField(blank=True)
    about = models.CharField(blank=True)
    restored_at = models.DateTimeField(db_default=Now())
    sent_at = models.DateTimeField(
        null=True, help_text="When the forgotten notice went, if the replaced database said."
    )
    ends_on = models.DateField(null=True, help_text="Null until its days begin to count.")

    class Meta:
        db_table = "deliveries_doubt"
        triggers = [guard()]

    def __str__(self) -> str:
        return f"{self.case_id} {self.kind}"
