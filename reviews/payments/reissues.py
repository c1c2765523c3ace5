"""Deciding whom a reissue pays, when the bank has refused a payee id."""

from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db.models.lookups import Exact
from django.utils.translation import gettext as _

from deliveries.recipients.models import Recipient
from reviews.payments import books
from reviews.payments.books import Book
from reviews.payments.models import Adjustment
from workbench.authority.policy import Policy
from workbench.authority.refusals import Conflict
from workbench.tables.identifiers import IdentifierKey, check_identifier, identifier_key


class Payee(NamedTuple):
    recipient: Recipient
    payee_id: str
    id_on_record: str  # That of the month's caregiver.


def suggested_id(book: Book) -> str:
    """Return the payee id that the form offers for a reissue.

    A caregiver can get a new id by being entered again from a later month, under the same name.
    """
    present, (recipient, payee_id) = book.agreement.caregiver, book.paid_to
    is_entered_again = present != recipient and present.name.casefold() == recipient.name.casefold()
    return present.payee_id if is_entered_again else payee_id


def payee_with(payee_id: str, book: Book) -> Payee:
    """Return who is paid under this id, or raise ValidationError if it cannot be this family's."""
    check_identifier(payee_id)
    same_id: Exact[str] = Exact(IdentifierKey("payee_id"), identifier_key(payee_id))
    holders = list(Recipient.objects.filter(same_id))
    if not holders:
        return Payee(book.payee, payee_id, book.payee.payee_id)
    for caregiver in (book.payee, book.agreement.caregiver):
        if caregiver in holders:
            return Payee(caregiver, caregiver.payee_id, book.payee.payee_id)
    raise ValidationError(_("The payee id %s belongs to another caregiver.") % payee_id)


def check_payee(adjustment: Adjustment, policy: Policy) -> None:
    """Raise a refusal if a proposed reissue can no longer go to the id that it names."""
    if not adjustment.payee_id:
        return
    (book,) = books.read([adjustment.pair], policy)
    if book.payee.payee_id not in (adjustment.payee_id_on_record, adjustment.payee_id):
        raise Conflict(
            _(
                "The month's payee has changed since this was proposed. Turn it down, and "
                "propose it again."
            )
        )
    try:
        payee_with(adjustment.payee_id, book)
    except ValidationError as error:
        raise Conflict(error.messages[0]) from error
