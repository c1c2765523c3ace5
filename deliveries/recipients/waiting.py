"""What a change to a recipient does to the notices that have not gone, and how that is told."""

from collections.abc import Sequence

from django.utils.translation import gettext, ngettext

from deliveries.codes import OBSOLETE, Medium, Obstacle, State
from deliveries.ledger import store as ledger
from deliveries.ledger.models import Delivery
from deliveries.notices import excess
from deliveries.recipients.models import Recipient
from workbench.authority.proofs import Proof


def settle(recipient: Recipient, *, reissue: bool, proof: Proof) -> list[str]:
    """Cancel all that wait, and say what became of those in the person's sight.

    One out of their sight is never redirected: it waits in Needs attention for its own staff.
    """
    seen = set(recipient.cases_for(proof.standing).values_list("pk", flat=True))
    cancelled = ledger.cancel_waiting(recipient, proof=proof)
    channel, address, obstacle = recipient.route
    again = [
        row
        for row in (cancelled if reissue and not obstacle else ())
        if row.case_id in seen or (row.channel, row.address) == (channel, address)
        if row.obstacle not in OBSOLETE and not excess(channel, row.subject, row.body)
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
        if reissue:
            obsolete = [row.obstacle for row in cancelled if row.obstacle in OBSOLETE]
            why = Obstacle(obstacle or next(iter(obsolete), Obstacle.TOO_LONG)).label
            told.append(gettext("Not reissued: %s.") % why)
    going = recipient.deliveries.filter(state=State.SENDING, case__in=seen)
    return told + in_flight(list(going.select_related("case").order_by("pk")))


def renew(moved: Sequence[tuple[Proof, Recipient]]) -> None:
    """Their epochs moved but not their addresses, so nothing that waits need be lost."""
    rows = Delivery.objects.filter(state=State.PREPARED, recipient__in=[to for _, to in moved])
    awaited = set(rows.values_list("recipient", flat=True))
    for proof, recipient in moved:
        if recipient.pk in awaited:
            further = proof.transaction.prove(recipient, code="recipient.renew")
            ledger.reissue(ledger.cancel_waiting(recipient, proof=further), proof=further)


def in_flight(rows: Sequence[Delivery]) -> list[str]:
    too_late = gettext("%(row)s was already being sent to %(address)s, and could not be stopped.")
    printed = gettext("%(row)s is already printed. If it must not go, take it out of the post.")
    return [
        (printed if row.channel == Medium.LETTER else too_late)
        % {"row": row, "address": row.address}
        for row in rows
        if row.state == State.SENDING
    ]
