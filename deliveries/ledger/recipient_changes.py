"""Canceling and reissuing a recipient's waiting notices when the recipient changes."""

from collections.abc import Sequence

from django.utils.translation import gettext, ngettext

from deliveries.codes import MESSAGE_KIND, OBSOLETE, ChannelName, DeliveryState, Obstacle
from deliveries.ledger import store as ledger
from deliveries.ledger.models import Delivery
from deliveries.ledger.send_checks import length_obstacle
from deliveries.recipients.models import Recipient
from workbench.authority.proofs import Proof


def cancel_and_report(recipient: Recipient, *, reissue: bool, proof: Proof) -> list[str]:
    """Cancel the waiting notices, reissue them if asked, and return sentences that say so.

    A notice that the person cannot see is not mentioned, and is never redirected: it waits in Needs
    attention for its own staff.
    """
    visible_cases = set(recipient.cases_for(proof.access).values_list("pk", flat=True))
    cancelled = ledger.cancel_waiting(recipient, proof=proof)
    channel, address, _obstacle = recipient.route
    again = [
        row
        for row in (cancelled if reissue else ())
        if row.case_id in visible_cases or (row.channel, row.address) == (channel, address)
        if not _reissue_obstacle(row, recipient)
    ]
    ledger.reissue(again, proof=proof)
    cancelled = [row for row in cancelled if row.case_id in visible_cases]
    again = [row for row in again if row.case_id in visible_cases]

    sentences = []
    if count := len(again):
        sentence = ngettext(
            "%d waiting notice will go to the new details.",
            "%d waiting notices will go to the new details.",
            count,
        )
        sentences.append(sentence % count)
    if count := len(cancelled) - len(again):
        sentence = ngettext(
            "%d waiting notice is canceled, and is in Needs attention.",
            "%d waiting notices are canceled, and are in Needs attention.",
            count,
        )
        sentences.append(sentence % count)
        if reissue and (left := [row for row in cancelled if row not in again]):
            why = Obstacle(_reissue_obstacle(left[0], recipient)).label
            sentences.append(gettext("Not sent again: %s.") % why)
    going = recipient.deliveries.filter(state=DeliveryState.SENDING, case__in=visible_cases)
    return sentences + describe_in_flight(list(going.select_related("case").order_by("pk")))


def reroute(recipient: Recipient, *, proof: Proof) -> None:
    """Reissue the waiting notices by the new route, after a change that was made elsewhere."""
    cancelled = ledger.cancel_waiting(recipient, proof=proof)
    if not proof.access.gate.paused:
        again = [row for row in cancelled if not _reissue_obstacle(row, recipient)]
        ledger.reissue(again, proof=proof)


def hand_over(duplicate: Recipient, kept: Recipient, *, proof: Proof) -> None:
    """Reissue the notices that wait for a merged record to the record that is kept.

    A notice that the person cannot see is left for its own staff.
    """
    visible_cases = set(duplicate.cases_for(proof.access).values_list("pk", flat=True))
    rows = list(duplicate.deliveries.filter(state=DeliveryState.PREPARED).order_by("pk"))
    ledger.cancel(rows, Obstacle.CHANGED, proof=proof)
    notices = [row for row in rows if row.kind != MESSAGE_KIND and row.case_id in visible_cases]
    ledger.reissue([row for row in notices if not _reissue_obstacle(row, kept)], proof=proof)


def _reissue_obstacle(row: Delivery, recipient: Recipient) -> str:
    """Return why this text cannot be reissued to the recipient, or a blank if it can."""
    channel, _address, obstacle = recipient.route
    too_long = length_obstacle(row, channel)
    obsolete = row.obstacle if row.obstacle in OBSOLETE else ""
    return obstacle or obsolete or recipient.wrong_addressee(row.role) or too_long


def renew(moved: Sequence[tuple[Proof, Recipient]]) -> None:
    """Reissue the waiting notices of recipients whose epoch changed but whose address did not."""
    rows = Delivery.objects.filter(
        state=DeliveryState.PREPARED, recipient__in=[to for _, to in moved]
    )
    with_waiting_rows = set(rows.values_list("recipient", flat=True))
    for proof, recipient in moved:
        if recipient.pk in with_waiting_rows:
            renewal = proof.transaction.prove(recipient, code="recipient.renew")
            ledger.reissue(ledger.cancel_waiting(recipient, proof=renewal), proof=renewal)


def describe_in_flight(rows: Sequence[Delivery]) -> list[str]:
    """Return a sentence for each row that is already being sent, and so cannot be stopped."""
    too_late = gettext("%(row)s was already being sent to %(address)s, and could not be stopped.")
    printed = gettext("%(row)s is already printed. If it must not go, take it out of the mail.")
    return [
        (printed if row.channel == ChannelName.LETTER else too_late)
        % {"row": row, "address": row.address}
        for row in rows
        if row.state == DeliveryState.SENDING
    ]
