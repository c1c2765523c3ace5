"""What a change to a recipient does to the notices that have not gone, and how that is told."""

from collections.abc import Sequence

from django.utils.translation import gettext, ngettext

from deliveries.codes import MESSAGE_KIND as MESSAGE
from deliveries.codes import OBSOLETE, ChannelName, DeliveryState, Obstacle
from deliveries.ledger import store as ledger
from deliveries.ledger.models import Delivery
from deliveries.notices import excess_length
from deliveries.recipients.models import Recipient
from workbench.authority.proofs import Proof


def cancel_and_report(recipient: Recipient, *, reissue: bool, proof: Proof) -> list[str]:
    """Cancel all that wait, and say what became of those in the person's sight.

    One out of their sight is never redirected: it waits in Needs attention for its own staff.
    """
    seen = set(recipient.cases_for(proof.access).values_list("pk", flat=True))
    cancelled = ledger.cancel_waiting(recipient, proof=proof)
    channel, address, _obstacle = recipient.route
    again = [
        row
        for row in (cancelled if reissue else ())
        if row.case_id in seen or (row.channel, row.address) == (channel, address)
        if not _why_not(row, recipient)
    ]
    ledger.reissue(again, proof=proof)
    cancelled, again = ([row for row in rows if row.case_id in seen] for rows in (cancelled, again))

    told = []
    if many := len(again):
        words = ngettext("%d waiting notice is reissued.", "%d waiting notices are reissued.", many)
        told.append(words % many)
    if many := len(cancelled) - len(again):
        words = ngettext(
            "%d waiting notice is cancelled, and is in Needs attention.",
            "%d waiting notices are cancelled, and are in Needs attention.",
            many,
        )
        told.append(words % many)
        if reissue and (left := [row for row in cancelled if row not in again]):
            why = Obstacle(_why_not(left[0], recipient)).label
            told.append(gettext("Not reissued: %s.") % why)
    going = recipient.deliveries.filter(state=DeliveryState.SENDING, case__in=seen)
    return told + describe_in_flight(list(going.select_related("case").order_by("pk")))


def reroute(recipient: Recipient, *, proof: Proof) -> None:
    """Send what waits by the recipient's new route, after a change that was made elsewhere."""
    cancelled = ledger.cancel_waiting(recipient, proof=proof)
    if not proof.access.gate.paused:
        ledger.reissue([row for row in cancelled if not _why_not(row, recipient)], proof=proof)


def hand_over(duplicate: Recipient, kept: Recipient, *, proof: Proof) -> None:
    """Reissue the notices that wait for a merged record to the record that is kept.

    As in `settle`, one that is out of the person's sight is left for its own staff.
    """
    seen = set(duplicate.cases_for(proof.access).values_list("pk", flat=True))
    rows = list(duplicate.deliveries.filter(state=DeliveryState.PREPARED).order_by("pk"))
    ledger.cancel(rows, Obstacle.CHANGED, proof=proof)
    notices = [row for row in rows if row.kind != MESSAGE and row.case_id in seen]
    ledger.reissue([row for row in notices if not _why_not(row, kept)], proof=proof)


def _why_not(row: Delivery, recipient: Recipient) -> str:
    """Return why these words cannot be reissued to the recipient, or a blank if they can."""
    channel, _address, obstacle = recipient.route
    too_long = Obstacle.TOO_LONG if excess_length(channel, row.subject, row.body) else ""
    obsolete = row.obstacle if row.obstacle in OBSOLETE else ""
    return obstacle or obsolete or recipient.wrong_addressee(row.role) or too_long


def renew(moved: Sequence[tuple[Proof, Recipient]]) -> None:
    """Their epochs moved but not their addresses, so nothing that waits need be lost."""
    rows = Delivery.objects.filter(
        state=DeliveryState.PREPARED, recipient__in=[to for _, to in moved]
    )
    awaited = set(rows.values_list("recipient", flat=True))
    for proof, recipient in moved:
        if recipient.pk in awaited:
            further = proof.transaction.prove(recipient, code="recipient.renew")
            ledger.reissue(ledger.cancel_waiting(recipient, proof=further), proof=further)


def describe_in_flight(rows: Sequence[Delivery]) -> list[str]:
    too_late = gettext("%(row)s was already being sent to %(address)s, and could not be stopped.")
    printed = gettext("%(row)s is already printed. If it must not go, take it out of the post.")
    return [
        (printed if row.channel == ChannelName.LETTER else too_late)
        % {"row": row, "address": row.address}
        for row in rows
        if row.state == DeliveryState.SENDING
    ]
