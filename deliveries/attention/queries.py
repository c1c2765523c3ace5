"""What findings and closures make of the ledger. Each Q here is over `Delivery`."""

from datetime import date, datetime, timedelta

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.db.models.functions import Coalesce, Right
from django.db.models.lookups import LessThan
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import Finding, LetterBatch, closed
from deliveries.codes import OBSOLETE, DeliveryState, Medium, Obstacle
from deliveries.kinds import KINDS
from deliveries.ledger import queries as ledger
from deliveries.ledger.models import Delivery, Verdict
from deliveries.recipients.models import (
    DIED,
    DISABLED,
    ESTATE,
    NO_ADDRESS,
    ON_HOLD,
    UNWRITTEN_TO,
    Recipient,
)
from workbench.authority.access import AccessContext
from workbench.authority.rules import cases_in_reach

LONG_WAIT = timedelta(hours=1)
LONG_WAIT_FOR_A_LETTER = timedelta(days=1)  # It waits for a person, who may print once a day.

RECEIPTED = (DeliveryState.DELIVERED, DeliveryState.AUDITED)
NOT_SENT = (DeliveryState.REFUSED, DeliveryState.CANCELLED)

LATE_RECEIPT = Q(late_reply__state=DeliveryState.DELIVERED)
PRINTED = Q(channel=Medium.LETTER, state=DeliveryState.SENDING)
# Printing a letter does not end its wait, since the family still does not have it.
SINCE = Case(When(PRINTED, then=F("prepared_at")), default=F("moved_at"))


class Step(TextChoices):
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


def found(*, arrived: bool) -> Q:
    return Q(Exists(Verdict.objects.filter(delivery=OuterRef("pk"), never_went=not arrived)))


def arrived() -> Q:
    """It has a receipt and no contrary finding, or it was found to have arrived."""
    return (Q(state__in=RECEIPTED) & ~found(arrived=False)) | found(arrived=True)


def may_repeat() -> Q:
    """It may repeat a notice that a restore forgot, and no supervisor has chosen yet."""
    return Q(~closed(), state=DeliveryState.CANCELLED, obstacle=Obstacle.RESTORED, successor=None)


def troubles(now: datetime) -> list[Q]:
    """The ways to need attention. No row has two, and an index serves each."""
    unsettled = ~closed() & Q(successor=None)
    went_wrong = Q(state__in=[*NOT_SENT, DeliveryState.UNKNOWN], verdict=None)
    # An older claim has no text to send again. The notice that it stopped is listed instead.
    lost = Q(verdict__never_went=True) & ~Q(state=DeliveryState.LEGACY_UNKNOWN)
    waiting, in_flight = (
        _too_long(now, DeliveryState.PREPARED),
        _too_long(now, DeliveryState.SENDING),
    )
    return [unsettled & went_wrong, unsettled & lost, waiting | in_flight]


def needs_attention(now: datetime, among: QuerySet[Delivery]) -> Q:
    """While a channel is down, the whole agency's rows are slow. `among` spares reading them."""
    first, *others = (among.filter(trouble).values("pk") for trouble in troubles(now))
    return Q(pk__in=first.union(*others, all=True))


def _too_long(now: datetime, state: DeliveryState) -> Q:
    """A test for each channel, as the indexes of waiting rows are kept."""
    tests = [Q(state=state, channel=Medium.LETTER, prepared_at__lt=now - LONG_WAIT_FOR_A_LETTER)]
    since = "moved_at__lt" if state == DeliveryState.SENDING else "prepared_at__lt"
    for channel in Medium:
        if channel != Medium.LETTER:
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
    overturned = Finding.objects.filter(
        newest_issue=OuterRef("pk"), delivery__verdict__never_went=True
    )
    needless = Q(~Exists(overturned), obstacle=Obstacle.ARRIVED)
    reached = Recipient.objects.filter(
        pk=Coalesce(OuterRef("recipient__merged_into"), OuterRef("recipient"))
    )
    to_estate, has_died = Q(role=ESTATE), Q(recipient__death__in=DIED)
    misaddressed = (to_estate & ~has_died) | (~to_estate & has_died)
    steps = {
        Step.WILL_LAPSE: day_has_passed(today) & Q(state=DeliveryState.PREPARED),
        Step.PRINT: Q(Exists(ledger.sendable(Medium.LETTER).filter(pk=OuterRef("pk")))),
        Step.CONFIRM: PRINTED,
        Step.CHECK_CHANNEL: Q(state__in=[DeliveryState.PREPARED, DeliveryState.SENDING]),
        Step.RECORD: LATE_RECEIPT & Q(verdict=None),
        Step.FIND: Q(state=DeliveryState.UNKNOWN, verdict=None),
        Step.CLOSE: LATE_RECEIPT | Q(obstacle__in=OBSOLETE) | needless | misaddressed,
        Step.EXPIRED: day_has_passed(today),
        Step.ASK_OLDER: Q(Exists(still_claimed)),
        Step.RECIPIENT: Q(Exists(reached.filter(ON_HOLD | DISABLED | UNWRITTEN_TO))),
        Step.ADDRESS: Q(Exists(reached.filter(NO_ADDRESS))),
        Step.CHOOSE: Q(obstacle=Obstacle.RESTORED),
    }
    whens = (When(rows, then=Value(step.value)) for step, rows in steps.items())
    return Case(*whens, default=Value(Step.REISSUE.value))


def letters_to_print(access: AccessContext) -> QuerySet[Delivery]:
    return Delivery.visible_to(access) & ledger.sendable(Medium.LETTER)


def letters_of(batch: LetterBatch, access: AccessContext) -> QuerySet[Delivery]:
    """Those that they may see, in the order in which they are printed."""
    rows = Delivery.visible_to(access).filter(sheet__batch=batch)
    return rows.select_related(*Delivery.loaded_with, "sheet", "verdict").order_by("pk")


def unconfirmed(batch: LetterBatch, access: AccessContext) -> QuerySet[Delivery]:
    return letters_of(batch, access).filter(PRINTED)


def to_confirm(batch: LetterBatch, access: AccessContext) -> QuerySet[Delivery]:
    """The unconfirmed letters that are theirs to settle."""
    return unconfirmed(batch, access).filter(cases_in_reach(access, "letter.settle", "case__"))
