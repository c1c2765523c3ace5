"""What findings and closures make of the ledger. Each Q here is over `Delivery`."""

from datetime import date, datetime, timedelta

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.db.models.functions import Coalesce, Right
from django.db.models.lookups import LessThan
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import DeliveryFinding, closed
from deliveries.codes import OBSOLETE, ChannelName, DeliveryState, Obstacle
from deliveries.kinds import KINDS
from deliveries.ledger import queries as ledger
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import LATE_RECEIPT, NOT_SENT, PRINTED, found
from deliveries.recipients.models import (
    DEATH_STOPS_NOTICES,
    DIED,
    DISABLED,
    ESTATE,
    NO_ADDRESS,
    ON_HOLD,
    Recipient,
)

LONG_WAIT = timedelta(hours=1)
LONG_WAIT_FOR_A_LETTER = timedelta(days=1)  # It waits for a person, who may print once a day.


# Printing a letter does not end its wait, since the family still does not have it.
SINCE = Case(When(PRINTED, then=F("prepared_at")), default=F("moved_at"))


class NextStep(TextChoices):
    """What to do next about a row that needs attention."""

    CHECK_CHANNEL = "check_channel", _("Check its channel")
    PRINT = "print", _("Print it")
    CONFIRM = "confirm", _("Confirm whether it was posted")
    FIND = "find", _("Find out whether it arrived")
    RECORD = "record", _("Record that it arrived")
    ASK_OLDER = "ask_older", _("Find out whether the older sender sent it")
    ADDRESS = "address", _("Add an address, then reissue")
    RECIPIENT = "recipient", _("Check the recipient, then reissue or close")
    CHOOSE = "choose", _("Choose Send or Already told")
    REISSUE = "reissue", _("Reissue or close")
    CLOSE = "close", _("Close it")
    EXPIRED = "expired", _("Its date has passed. Close it, and a new one follows if one is needed")
    WILL_LAPSE = "will_lapse", _("Its date has passed, so it will be canceled and not sent")


def may_repeat() -> Q:
    """It may repeat a notice that a restore forgot, and no supervisor has chosen yet."""
    return Q(~closed(), state=DeliveryState.CANCELLED, obstacle=Obstacle.RESTORED, successor=None)


def attention_filters(now: datetime) -> list[Q]:
    """The ways to need attention. No row has two, and an index serves each."""
    unsettled = ~closed() & Q(successor=None)
    went_wrong = Q(state__in=[*NOT_SENT, DeliveryState.UNKNOWN], current_finding=None)
    # An older claim has no text to send again. The notice that it stopped is listed instead.
    lost = Q(current_finding__never_went=True) & ~Q(state=DeliveryState.LEGACY_UNKNOWN)
    waiting, in_flight = (
        _too_long(now, DeliveryState.PREPARED),
        _too_long(now, DeliveryState.SENDING),
    )
    return [unsettled & went_wrong, unsettled & lost, waiting | in_flight]


def needs_attention(now: datetime, among: QuerySet[Delivery]) -> Q:
    """While a channel is down, the whole agency's rows are slow. `among` spares reading them."""
    first, *others = (among.filter(trouble).values("pk") for trouble in attention_filters(now))
    return Q(pk__in=first.union(*others, all=True))


def _too_long(now: datetime, state: DeliveryState) -> Q:
    """A test for each channel, as the indexes of waiting rows are kept."""
    tests = [
        Q(state=state, channel=ChannelName.LETTER, prepared_at__lt=now - LONG_WAIT_FOR_A_LETTER)
    ]
    since = "moved_at__lt" if state == DeliveryState.SENDING else "prepared_at__lt"
    for channel in ChannelName:
        if channel != ChannelName.LETTER:
            tests.append(Q((since, now - LONG_WAIT), state=state, channel=channel))
    return Q(*tests, _connector=Q.OR)


def day_has_passed(today: date) -> Q:
    """Match the reminders and warnings that tell their reader to act by a day before today."""
    scheduled = [code for code, kind in KINDS.items() if kind.is_scheduled]
    # Their `about` ends with that day. An older sender's claim has none.
    return Q(LessThan(Right("about", 10), today.isoformat()), ~Q(about=""), kind__in=scheduled)


def next_step(today: date) -> Case:
    """The `Step` for a row that needs attention. The first that fits is taken."""
    still_claimed = Delivery.objects.filter(
        ~found(arrived=False),
        state=DeliveryState.LEGACY_UNKNOWN,
        **{pin: OuterRef(pin) for pin in ("recipient", "business_day", "kind")},
    )
    overturned = DeliveryFinding.objects.filter(
        newest_issue=OuterRef("pk"), delivery__current_finding__never_went=True
    )
    needless = Q(~Exists(overturned), obstacle=Obstacle.ARRIVED)
    reached = Recipient.objects.filter(
        pk=Coalesce(OuterRef("recipient__merged_into"), OuterRef("recipient"))
    )
    to_estate, has_died = Q(role=ESTATE), Q(recipient__death__in=DIED)
    misaddressed = (to_estate & ~has_died) | (~to_estate & has_died)
    steps = {
        NextStep.WILL_LAPSE: day_has_passed(today) & Q(state=DeliveryState.PREPARED),
        NextStep.PRINT: Q(Exists(ledger.sendable(ChannelName.LETTER).filter(pk=OuterRef("pk")))),
        NextStep.CONFIRM: PRINTED,
        NextStep.CHECK_CHANNEL: Q(state__in=[DeliveryState.PREPARED, DeliveryState.SENDING]),
        NextStep.RECORD: LATE_RECEIPT & Q(current_finding=None),
        NextStep.FIND: Q(state=DeliveryState.UNKNOWN, current_finding=None),
        NextStep.CLOSE: LATE_RECEIPT | Q(obstacle__in=OBSOLETE) | needless | misaddressed,
        NextStep.EXPIRED: day_has_passed(today),
        NextStep.ASK_OLDER: Q(Exists(still_claimed)),
        NextStep.RECIPIENT: Q(Exists(reached.filter(ON_HOLD | DISABLED | DEATH_STOPS_NOTICES))),
        NextStep.ADDRESS: Q(Exists(reached.filter(NO_ADDRESS))),
        NextStep.CHOOSE: Q(obstacle=Obstacle.RESTORED),
    }
    whens = (When(rows, then=Value(step.value)) for step, rows in steps.items())
    return Case(*whens, default=Value(NextStep.REISSUE.value))
