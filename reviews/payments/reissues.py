"""Deciding whom a reissue pays, when the bank has refused a payee id."""

from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from deliveries.recipients.models import Recipient
from reviews.payments.calculation import balances
from reviews.payments.calculation.balances import Book
from reviews.payments.models import Adjustment
from workbench.authority.policy import Policy
from workbench.authority.refusals import Conflict
from workbench.tables.identifiers import check_identifier, clean_identifier


class Payee(NamedTuple):
    recipient: Recipient
    payee_id: str
    id_on_record: str  # That of the month's caregiver.


def payee_with(payee_id: str, book: Book) -> Payee:
    """Return who is paid under this id, or raise ValidationError if it cannot be this family's."""
    check_identifier(payee_id)
    holders = list(Recipient.objects.filter(Recipient.has_payee_id(payee_id)))
    if not holders:
        return Payee(book.payee, payee_id, book.payee.payee_id)
    for caregiver in (book.payee, book.agreement.caregiver):
        if caregiver in holders:
            return Payee(caregiver, clean_identifier(caregiver.payee_id), book.payee.payee_id)
    raise ValidationError(_("The payee id %s belongs to another caregiver.") % payee_id)


def check_payee(adjustment: Adjustment, policy: Policy) -> None:
    """Raise a refusal if a proposed reissue can no longer go to the id that it names."""
    if not adjustment.payee_id:
        return
    (book,) = balances.read([adjustment.pair], policy)
    try:
        payee = payee_with(adjustment.payee_id, book)
    except ValidationError as error:
        raise Conflict(error.messages[0]) from error
    is_current = book.payee.payee_id in (adjustment.payee_id_on_record, adjustment.payee_id)
    if payee.recipient != adjustment.recipient or not is_current:
        raise Conflict(
            _(
                "The month's payee has changed since this was proposed. Turn it down, and "
                "propose it again."
            )
        )
