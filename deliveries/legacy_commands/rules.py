"""The rules that keep any sequence of classifications from leading to a second payment."""

import re
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from deliveries.legacy_commands.models import Classification, LegacyClass, Meaning, OlderCommand
from deliveries.legacy_commands.policy import LegacyCommands
from deliveries.legacy_commands.receipts import LegacyReceipt
from deliveries.payer.codes import EndReason, Stage
from deliveries.payer.config import Payer, configured_payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Admission
from deliveries.payer.queries import sendable, unresolved
from deliveries.protocol.schemas import IDENTIFIER
from workbench.authority.access import AccessContext
from workbench.authority.policy import Policy
from workbench.authority.refusals import Conflict
from workbench.tables.identifiers import identifier_key


def proof_of_payment(
    command: OlderCommand, policy: Policy, pasted: LegacyReceipt | None = None
) -> LegacyReceipt | None:
    """Return the receipt that proves by itself that this command paid, if there is one.

    No other answer that the command got may report a failure, or give another amount.
    """
    receipts = [each for each in (*command.receipts, pasted) if each and each.is_accepted]
    words = policy[LegacyCommands].paid_words
    proofs = [
        each for each in receipts if each.shows_payment(words) and is_receipt_for(command, each)
    ]
    amounts = {each.amount for each in receipts} - {None}
    if len(amounts) > 1 or any(each.reports_failure for each in receipts):
        return None
    return next(iter(proofs), None)


def is_receipt_for(command: OlderCommand, receipt: LegacyReceipt) -> bool:
    own = (command.reference, LegacyReceipt(command.body).field("reference"), "")
    return identifier_key(receipt.field("reference")) in map(identifier_key, own)


def month_has_gone_out(command: OlderCommand) -> bool:
    """Return whether this workbench has paid the command's month, or may be paying it."""
    if not (command.case_id and command.month):
        return False
    is_admitted = unresolved().filter(case=command.case_id, month=command.month).exists()
    return is_admitted or payment_hooks().has_gone_out(command.case_id, command.month)


def is_being_sent(command: OlderCommand, access: AccessContext) -> bool:
    """Return whether the command awaits the payer's answer, and no pause is holding it up."""
    return sendable(command.unanswered_resends(), access.gate).exists()


def needs_a_reader(command: OlderCommand, policy: Policy) -> bool:
    """Return whether one of its receipts might mean that it paid, and nobody has said otherwise."""
    if command.is_in_doubt:
        return True
    if any(each.finding == LegacyClass.NOT_DONE and each.meaning for each in command.history):
        return False
    words = policy[LegacyCommands].paid_words
    is_read_as_paid = any(each.meaning == Meaning.PAID for each in command.history)
    return is_read_as_paid or any(each.may_show_payment(words) for each in command.receipts)


def require_not_paid(command: OlderCommand, policy: Policy) -> None:
    if command.success or proof_of_payment(command, policy):
        raise Conflict(
            _(
                "Its receipt shows that it was paid. If the money came back, finance records the "
                "payment as returned."
            )
        )


def require_no_sign_of_payment(command: OlderCommand, policy: Policy) -> None:
    require_not_paid(command, policy)
    if needs_a_reader(command, policy):
        raise Conflict(
            _(
                "Its receipt may mean that it was paid. A finance officer has to read the receipt "
                "and say what it means."
            )
        )


def require_clear_success(command: OlderCommand, access: AccessContext) -> None:
    """Refuse a command that someone should look at alone before its receipt is counted."""
    if not proof_of_payment(command, access.policy):
        raise Conflict(_("It has no receipt that shows a payment."))
    if command.month and command.month > access.today:
        raise Conflict(_("Its month is in the future."))
    for other in command.others_in_its_month().exclude(finding=LegacyClass.NOT_DONE):
        if other.has_accepted_receipt:
            raise Conflict(_("Its month has two receipts: %s has one too.") % other)
    if month_has_gone_out(command):
        raise Conflict(_("Its month has already been released or paid."))


def counted_in_its_month(success: Classification) -> dict[OlderCommand, bool]:
    """Return the month's other counted commands of this amount, and if each is the same payment."""
    command, receipt_id = success.command, LegacyReceipt(success.receipt).field("id")
    others = Classification.objects.filter(
        command__in=command.others_in_its_month().filter(is_counted=True),
        finding=LegacyClass.SUCCESS,
        amount=success.amount,
    )
    return {
        other.command: other.command.idempotency_key == command.idempotency_key
        or bool(receipt_id and LegacyReceipt(other.receipt).field("id") == receipt_id)
        for other in others.select_related("command")
    }


def is_already_counted(success: Classification, month: date, amount: Decimal) -> bool:
    """Return whether the month already counts this very payment, as opposed to another one."""
    if others := counted_in_its_month(success):
        return any(others.values())
    # Finance found the payer's reference taken, by what must have been this command.
    closed = Admission.objects.filter(stage=Stage.PAID, why=EndReason.CLOSED, amount=amount)
    return closed.filter(case=success.command.case, month=month).exists()


def require_safe_to_send(command: OlderCommand, policy: Policy) -> Payer:
    """Return the payer, or refuse if sending the command again could pay its month twice."""
    if command.is_served:
        raise Conflict(_("This request came from a partner, so there is nothing to send."))
    require_no_sign_of_payment(command, policy)
    if command.last(LegacyClass.NOT_DONE):
        raise Conflict(
            _("It was once recorded as not paid, so another payment may have taken its place.")
        )
    if other := command.others_in_its_month().exclude(finding=LegacyClass.NOT_DONE).first():
        raise Conflict(_("%s is for the same month, and may have been paid.") % other)
    if month_has_gone_out(command):
        raise Conflict(_("The workbench has itself released or paid this month."))
    if not re.fullmatch(IDENTIFIER, command.idempotency_key):
        raise Conflict(_("Its request ID has characters that cannot be sent to the payer."))
    if (payer := configured_payer()) is None:
        raise Conflict(_("No payer is set up to send it to."))
    return payer
