"""Ledger rows that need a person, made by the sender's own writes but with no provider."""

from django.utils import timezone

from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import DeliveryState
from deliveries.ledger import store
from deliveries.ledger.models import Channel, Delivery
from deliveries.letters.models import LetterBatch
from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement
from tests.support import cast, make
from tests.support.desk import records_in
from workbench.authority.actors import SYSTEM
from workbench.authority.transaction import authority
from workbench.demo.acting import act


def row(of):
    return AnnotatedDelivery.objects.get(pk=of.pk)


def ended(state, reply, of=None):
    """A waiting row, or a new notice, whose one call ended in this state."""
    waiting = Delivery.objects.get(pk=(of or make.notice()).pk)
    with authority("delivery.claim", actor=SYSTEM) as current:
        waiting.lease_ends_at = timezone.now()
        store.transition_and_save([waiting], DeliveryState.SENDING, proof=current.prove())
    with authority("delivery.finish", actor=SYSTEM) as current:
        waiting.reply = reply
        store.transition_and_save([waiting], state, proof=current.prove())
    return row(waiting)


def refused(of=None):
    return ended(DeliveryState.REFUSED, "550 No such mailbox", of)


def unknown(of=None):
    return ended(DeliveryState.UNKNOWN, "The server did not answer.", of)


def delivered(of=None):
    return ended(DeliveryState.DELIVERED, "250 Queued", of)


def rehearsal():
    """An email that was delivered to a test recipient."""
    agreement = make.agreement()
    act(cast.person("supervisor"), "recipient.mark_test", agreement.caregiver)
    return delivered(make.notice(agreement))


def letter(**columns):
    return row(make.notice(make.agreement(consent="no", **columns)))


def batch(*letters):
    """The letters that are waiting, or a new one, printed by the caseworker."""
    if not Channel.objects.get(name="letter").is_live:
        make.live("letter")
    first, *_others = letters or [letter()]
    act(cast.person("caseworker"), "letters.batch", first.case.office)
    return LetterBatch.objects.latest("pk")


def change_recipient(of, **details):
    """As any change does, this moves the epoch. It cancels nothing."""
    with make.past_the_guards():
        Recipient.objects.filter(pk=of.recipient_id).update(**details)


def replace_caregiver(of):
    """This makes the row's notice moot."""
    other = make.agreement().caregiver
    with make.past_the_guards():
        Agreement.objects.filter(pk=of.case_id).update(caregiver=other)


def listed(desk):
    """The ids in Needs attention."""
    return records_in(desk.get("/deliveries/?tab=attention"))
