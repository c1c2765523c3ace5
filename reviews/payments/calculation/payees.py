"""Who is paid for a month. Every payment, form and page takes its payee from here."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement
from reviews.payments.codes import AdjustmentStage
from reviews.payments.models import Adjustment
from workbench.tables.identifiers import clean_identifier


class Payee(NamedTuple):
    recipient: Recipient
    payee_id: str


def caregiver_for(agreement: Agreement, month: date) -> Recipient:
    """Return the month's caregiver or, if that record was merged, the record that was kept."""
    caregiver = agreement.payee_for(month)
    while caregiver.merged_into:
        caregiver = caregiver.merged_into
    return caregiver


def choose_payee(caregiver: Recipient, adjustments: Iterable[Adjustment]) -> Payee:
    """Return whom a month's next payment goes to, given its caregiver and its adjustments.

    The payee that two officers last chose for a reissue holds until an id on record changes.
    """
    for each in sorted(adjustments, key=lambda each: each.pk, reverse=True):
        if each.stage == AdjustmentStage.RESOLVED and (chosen := each.recipient):
            is_theirs = chosen == caregiver or clean_identifier(chosen.payee_id) == each.payee_id
            is_current = each.payee_id_on_record == caregiver.payee_id
            if is_theirs and is_current and not chosen.merged_into_id:
                return Payee(chosen, each.payee_id)
    # Version 0.1.0 stored ids as typed. One with no visible character stays, and is blocked.
    return Payee(caregiver, clean_identifier(caregiver.payee_id) or caregiver.payee_id)


def payee_for(agreement: Agreement, month: date) -> Payee:
    """Return whom one month's next payment goes to. `balances.read` finds it for many at once."""
    return choose_payee(caregiver_for(agreement, month), agreement.adjustments.filter(month=month))
