"""Decides whom a reissue pays, when the bank has refused a payee id."""

from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from deliveries.recipients.models import Recipient
from reviews.payments.calculation import balances
from reviews.payments.calculation.balances import MonthBalance
from reviews.payments.models import Adjustment
from workbench.authority.policy import Policy
from workbench.authority.refusals import Conflict
from workbench.tables.identifiers import check_identifier, clean_identifier


class ReissuePayee(NamedTuple):
    recipient: Recipient
    payee_id: str
    id_on_record: str  # The payee id of the month's caregiver.


def payee_with_id(payee_id: str, balance: MonthBalance) -> ReissuePayee:
    """Return who is paid under this id, or raise ValidationError if it cannot be this family's."""
    check_identifier(payee_id)
    holders = list(Recipient.objects.filter(Recipient.has_payee_id(payee_id)))
    if not holders:
        return ReissuePayee(balance.caregiver, payee_id, balance.caregiver.payee_id)
    for caregiver in (balance.caregiver, balance.agreement.caregiver):
        if caregiver in holders:
            return ReissuePayee(
                caregiver, clean_identifier(caregiver.payee_id), balance.caregiver.payee_id
            )
    raise ValidationError(_("The payee id %s belongs to another caregiver.") % payee_id)


def check_payee(adjustment: Adjustment, policy: Policy) -> None:
    """Raise a refusal if a proposed reissue can no longer go to the id that it names."""
    if not adjustment.payee_id:
        return
    balance = balances.read_one(adjustment.month_key, policy)
    try:
        payee = payee_with_id(adjustment.payee_id, balance)
    except ValidationError as error:
        raise Conflict(error.messages[0]) from error
    is_current = balance.caregiver.payee_id in (adjustment.payee_id_on_record, adjustment.payee_id)
    if payee.recipient != adjustment.recipient or not is_current:
        raise Conflict(
            _(
                "The month's payee has changed since this was proposed. Turn it down, and "
                "propose it again."
            )
        )
