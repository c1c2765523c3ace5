"""What keeps any sequence of classifications from leading to a second payment."""

import re
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from deliveries.commands import outside
from deliveries.commands.codes import Stage, Why
from deliveries.commands.models import Admission
from deliveries.commands.payer import Payer, configured
from deliveries.older.codes import Finding
from deliveries.older.models import Classification, OlderCommand
from deliveries.older.receipts import Receipt
from deliveries.protocol.schemas import IDENTIFIER
from workbench.authority.refusals import Conflict


def require_no_sign_of_payment(command: OlderCommand) -> None:
    if command.last(Finding.SUCCESS) or command.proof_of_payment:
        raise Conflict(
            _(
                "It has a receipt that shows a payment, so it is a proven success. "
                "If the money came back, finance records the payment as returned."
            )
        )


def is_in_the_books(success: Classification, month: date, amount: Decimal) -> bool:
    """Whether its month already counts this very payment, as opposed to another one."""
    command, receipt_id = success.command, Receipt(success.receipt).says("id")
    counted = Classification.objects.filter(
        command__in=command.others_in_its_month().filter(is_counted=True), amount=amount
    )
    if others := list(counted.select_related("command")):
        return any(
            other.command.idempotency_key == command.idempotency_key
            or (receipt_id and Receipt(other.receipt).says("id") == receipt_id)
            for other in others
        )
    # Finance found the payer's reference taken, by what must have been this command.
    closed = Admission.objects.filter(stage=Stage.PAID, why=Why.CLOSED, amount=amount)
    return closed.filter(case=command.case, month=month).exists()


def require_safe_to_send(command: OlderCommand) -> Payer:
    if command.is_served:
        raise Conflict(_("The older system served this command, so there is nothing to send."))
    require_no_sign_of_payment(command)
    if command.last(Finding.NOT_DONE):
        raise Conflict(_("It was once proven not done, so another payment may take its place."))
    if other := command.others_in_its_month().exclude(finding=Finding.NOT_DONE).first():
        raise Conflict(_("%s is for the same month, and is not proven not done.") % other)
    if command.case_id and command.month and outside.has_gone_out(command.case_id, command.month):
        raise Conflict(_("The workbench has itself released or paid this month."))
    if not re.fullmatch(IDENTIFIER, command.idempotency_key):
        raise Conflict(_("Its key cannot be sent in a header as it was recorded."))
    if (payer := configured()) is None:
        raise Conflict(_("The host's settings name no payer to send it to."))
    return payer
