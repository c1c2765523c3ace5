"""Which deliveries need attention, and what to do next. Each Q here filters `Delivery`."""

from datetime import date, datetime, timedelta

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.db.models.functions import Coalesce, Right
from django.db.models.lookups import LessThan
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import DeliveryFinding, closed, may_repeat
from deliveries.codes import OBSOLETE, ChannelName, DeliveryState, Obstacle
from deliveries.kinds import scheduled_kinds
from deliveries.ledger import queries as ledger
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import LATE_RECEIPT, NOT_SENT, PRINTED, found
from deliveries.recipients.models import DIED, ESTATE, IS_STOPPED, NO_ADDRESS, Recipient
from workbench.authority.access import AccessContext
from workbench.database.cases import first_match_in_sql

LONG_WAIT = timedelta(hours=1)
LONG_LETTER_WAIT = timedelta(days=1)  # It waits for a person, who may print once a day.


# Printing a letter does not end its wait, since the family still does not have it.
SINCE = Case(When(PRINTED, then=F("prepared_at")), default=F("moved_at"))


class NextStep(TextChoices):
    """What to do next about a row that needs attention."""

    CHECK_CHANNEL = "check_channel", _("Ask an administrator why it is waiting")
    PRINT = "print", _("Print it")
    CONFIRM = "confirm", _("Confirm whether it was mailed")
    FIND = "find", _("Find out whether it arrived")
    RECORD = "record", _("Record that it arrived")
    CHECK_OLDER_CLAIM = "ask_older", _("Find out whether the old system sent it")
    ADDRESS = "address", _("Add an address, then send it again")
    RECIPIENT = "recipient", _("Check the recipient, then send it again or close it")
    CHOOSE = "choose", _("Choose Send or Already told")
    REISSUE = "reissue", _("Send it again or close it")
    CLOSE = "close", _("Close it")
    EXPIRED = "expired", _("Its date has passed. Close it, and a new one follows if one is needed")
    WILL_EXPIRE = "will_lapse", _("Its date has passed, so it will be canceled and not sent")


def attention_filters(now: datetime) -> list[Q]:
    """Return a filter for each way of needing attention. No row matches two."""
    unsettled = ~closed() & Q(successor=None)
    went_wrong = Q(state__in=[*NOT_SENT, DeliveryState.UNKNOWN], current_finding=None)
    # A row imported from the old system's sender has no text to send again. The notice that it
    # held back is listed in its place.
    lost = Q(current_finding__never_went=True) & ~Q(state=DeliveryState.LEGACY_UNKNOWN)
    overdue = _overdue(now, DeliveryState.PREPARED) | _overdue(now, DeliveryState.SENDING)
    return [unsettled & went_wrong, unsettled & lost, overdue]


def needs_attention(now: datetime, among: QuerySet[Delivery]) -> Q:
    """Match the rows that need attention, as a union so that each filter can use its index.

    `among` avoids reading the whole agency's rows, which are all overdue while a channel is down.
    """
    first, *others = (among.filter(each).values("pk") for each in attention_filters(now))
    return Q(pk__in=first.union(*others, all=True))


def _overdue(now: datetime, state: DeliveryState) -> Q:
    """Match the rows that have been in this state too long.

    Each channel has its own filter, because the indexes of waiting rows are by channel.
    """
    overdue = Q(state=state, channel=ChannelName.LETTER, prepared_at__lt=now - LONG_LETTER_WAIT)
    since = "moved_at__lt" if state == DeliveryState.SENDING else "prepared_at__lt"
    for channel in ChannelName:
        if channel != ChannelName.LETTER:
            overdue |= Q((since, now - LONG_WAIT), state=state, channel=channel)
    return overdue


def day_has_passed(today: date) -> Q:
    """Match the reminders and warnings that tell their reader to act by a day before today."""
    # Their `about` ends with that day. An older sender's claim has none.
    return Q(
        LessThan(Right("about", 10), today.isoformat()), ~Q(about=""), kind__in=scheduled_kinds()
    )


def next_step(today: date) -> Case:
    """Return the `NextStep` of a row that needs attention, which is the first that fits."""
    still_claimed = Delivery.objects.filter(
        ~found(arrived=False),
        state=DeliveryState.LEGACY_UNKNOWN,
        **{field: OuterRef(field) for field in ("recipient", "business_day", "kind")},
    )
    overturned = DeliveryFinding.objects.filter(
        newest_issue=OuterRef("pk"), delivery__current_finding__never_went=True
    )
    already_arrived = Q(~Exists(overturned), obstacle=Obstacle.ARRIVED)
    addressee = Recipient.objects.filter(
        pk=Coalesce(OuterRef("recipient__merged_into"), OuterRef("recipient"))
    )
    to_estate, has_died = Q(role=ESTATE), Q(recipient__death__in=DIED)
    misaddressed = (to_estate & ~has_died) | (~to_estate & has_died)
    steps: dict[str, Q] = {
        NextStep.WILL_EXPIRE: day_has_passed(today) & Q(state=DeliveryState.PREPARED),
        NextStep.PRINT: Q(Exists(ledger.sendable(ChannelName.LETTER).filter(pk=OuterRef("pk")))),
        NextStep.CONFIRM: PRINTED,
        NextStep.CHECK_CHANNEL: Q(state__in=[DeliveryState.PREPARED, DeliveryState.SENDING]),
        NextStep.RECORD: LATE_RECEIPT & Q(current_finding=None),
        NextStep.FIND: Q(state=DeliveryState.UNKNOWN, current_finding=None),
        NextStep.CLOSE: LATE_RECEIPT | Q(obstacle__in=OBSOLETE) | already_arrived | misaddressed,
        NextStep.EXPIRED: day_has_passed(today),
        NextStep.CHECK_OLDER_CLAIM: Q(Exists(still_claimed)),
        NextStep.RECIPIENT: Q(Exists(addressee.filter(IS_STOPPED))),
        NextStep.ADDRESS: Q(Exists(addressee.filter(NO_ADDRESS))),
        NextStep.CHOOSE: Q(obstacle=Obstacle.RESTORED),
    }
    return first_match_in_sql(steps, default=Value(NextStep.REISSUE.value))


def held_as_repeats(access: AccessContext) -> QuerySet[Delivery]:
    return Delivery.visible_to(access).filter(may_repeat())
