"""Counts money that went out in the period that a restore lost, so that it is never paid again.

A disbursement stays uncounted while its month is fenced or its agreement is missing. Lifting the
fence queues the month, a queued month cannot be released, and the worker counts it first.
"""

import re
from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Upper
from django.utils.translation import gettext as _

from deliveries.legacy_commands.queries import case_ids_by_reference
from reviews.payments import fence
from reviews.payments.blockers import has_ended
from reviews.payments.calculation import balances
from reviews.payments.calculation.balances import MonthBalance
from reviews.payments.calculation.recalculation import add_external_payments, queue_months
from reviews.payments.codes import PAID_OUT, UNKNOWN_PAYEE, PaymentKind, PaymentState, QueueState
from reviews.payments.models import Disbursement, MonthKey, Payment
from workbench import tables
from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.database import bulk
from workbench.tables import BadRecord, Column
from workbench.tables.identifiers import identifier_key

CHUNK_SIZE = 2000
COUNT = "payment.count"

Identity = tuple[str, date, str]  # A reference, a month and a part.

# A list of what was paid is a batch's own file, a payer's holds, or a bank's statement.
LIST_COLUMNS = [
    Column("reference", required=True),
    Column("month", tables.ColumnKind.MONTH),
    Column("amount", tables.ColumnKind.MONEY, required=True),
    Column("currency", tables.ColumnKind.CODE),
    Column("payee_id"),
    Column("payee"),
    Column("kind", tables.ColumnKind.CODE),
    Column("payment"),
    Column("state", tables.ColumnKind.CODE),
]
# A hold's reference, as `payer.reference` writes it.
HOLD = re.compile(r"(.+)/(\d{4}-\d\d)(?:/adjustment-(\d+))?")
PAID = {"", "paid", "disbursed", "bound"}
UNBOUND = {"live", "expired", "released"}


class Contradiction(Exception):
    """A listed disbursement cannot be true. The message reveals no figure that the list lacks."""

    def __init__(self, disbursement: Disbursement, why: str) -> None:
        super().__init__(why)
        self.disbursement = disbursement


def identity(disbursement: Disbursement) -> Identity:
    return disbursement.reference.upper(), disbursement.month, disbursement.part


def for_payment(payment: Payment, *, origin: str) -> Disbursement:
    """Return an unsaved disbursement that says that this payment was made."""
    return Disbursement(
        reference=payment.agreement.case.reference,
        month=payment.month,
        part=_part_of(payment),
        amount=payment.amount,
        payee_id=payment.payee_id,
        origin=origin,
    )


def record(disbursements: Sequence[Disbursement], *, proof: Proof) -> int:
    """Store and count those that are new, and return how many were. A list can be given twice."""
    proof.require(COUNT)
    cases = case_ids_by_reference({each.reference for each in disbursements})
    Case.lock(list(cases.values()))
    # A month's own payment comes before its top-ups.
    ordered = sorted(disbursements, key=lambda each: bool(each.part))
    stored = 0
    for start in range(0, len(ordered), CHUNK_SIZE):
        chunk = _unrecorded(ordered[start : start + CHUNK_SIZE])
        keys = {(cases[each.reference], each.month) for each in chunk if each.reference in cases}
        found = {balance.key: balance for balance in balances.read(keys, proof.access.policy)}
        new: list[Disbursement] = []
        for each in chunk:
            balance = found.get((cases.get(each.reference, 0), each.month))
            if _is_new(each, balance, new, proof.access):
                new.append(each)
        bulk.insert(new)
        stored += len(new)
        _count(_uncounted(keys), found.values(), proof)
    return stored


def count_uncounted(keys: Collection[MonthKey], *, proof: Proof) -> None:
    """Count the disbursements that had to wait for these months. Their cases must be locked."""
    if uncounted := _uncounted(keys):
        _count(uncounted, balances.read(uncounted, proof.access.policy), proof)


def _uncounted(keys: Collection[MonthKey]) -> dict[MonthKey, list[Disbursement]]:
    found = Disbursement.uncounted([pk for pk, _month in keys])
    return {key: disbursements for key, disbursements in found.items() if key in keys}


def _unrecorded(listed: Sequence[Disbursement]) -> list[Disbursement]:
    """Return those that are not stored yet. Raise if one is stored with another amount."""
    earlier = _with_references({each.reference for each in listed})
    amounts = {identity(each): each.amount for each in earlier}
    for each in listed:
        if amounts.get(identity(each), each.amount) != each.amount:
            raise Contradiction(each, _("It is already recorded as paid, with another amount."))
    return [each for each in listed if identity(each) not in amounts]


def _with_references(references: Collection[str]) -> QuerySet[Disbursement]:
    capitals = [reference.upper() for reference in references]
    return Disbursement.objects.alias(name=Upper("reference")).filter(name__in=capitals)


def _is_new(
    listed: Disbursement,
    balance: MonthBalance | None,
    new: list[Disbursement],
    access: AccessContext,
) -> bool:
    """Return whether no payment records it yet. Raise if it cannot be true."""
    if not has_ended(listed.month, access):
        raise Contradiction(listed, _("Its month has not ended, so it cannot have been released."))
    if balance and listed.month < balance.agreement.payable_from:
        raise Contradiction(listed, _("Its month is before the first that the workbench pays."))
    if balance and (paid := _payment_named_by(listed, balance.in_state(*PAID_OUT))):
        if paid.amount != listed.amount:
            raise Contradiction(listed, _("It is already recorded as paid, with another amount."))
        return False
    if listed.part and not (balance and balance.has_paid_out):
        monthly = (*identity(listed)[:2], "")
        if monthly not in map(identity, [*new, *_with_references([listed.reference])]):
            why = _("It adds to a monthly payment that is not recorded as paid. List both.")
            raise Contradiction(listed, why)
    return True


def _part_of(payment: Payment) -> str:
    return "" if payment.kind == PaymentKind.MONTHLY else f"payment:{payment.pk}"


def _payment_named_by(disbursement: Disbursement, payments: Sequence[Payment]) -> Payment | None:
    for payment in payments:
        if disbursement.part in (_part_of(payment), f"adjustment:{payment.resolves_id}"):
            return payment
    return None


def _count(
    uncounted: dict[MonthKey, list[Disbursement]], found: Collection[MonthBalance], proof: Proof
) -> None:
    """Give each disbursement a disbursed payment: the due one that it matches, or a new one."""
    fenced = balances.fenced_months(found)
    counted, settled, added, voided = [], [], [], []
    for balance in found:
        if balance.key in fenced:
            continue
        for disbursement in uncounted.get(balance.key, ()):
            paid = _payment_named_by(disbursement, balance.payments)
            if not (paid and _matches(disbursement, paid)):
                paid = _new_payment(disbursement, balance)
                if not balance.has_paid_out:
                    voided += balance.payments
                    balance.payments = []
                balance.payments.append(paid)
                added.append(paid)
            elif paid.state == PaymentState.DUE:
                paid.state = PaymentState.DISBURSED  # The month's next disbursement reads this.
                settled.append((paid, disbursement.origin))
            counted.append((disbursement, paid))
    add_external_payments(added, instead_of=voided, proof=proof)
    for disbursement, paid in counted:
        disbursement.payment = paid
    bulk.update([disbursement for disbursement, _paid in counted], "payment")
    if settled:
        fence.release([(proof, *each) for each in settled])
        fence.settle(settled, paid=True, proof=proof)
    # Any difference from what is due becomes an adjustment.
    queue_months(dict.fromkeys([paid.month_key for paid in added], QueueState.WAITING))


def _new_payment(disbursement: Disbursement, balance: MonthBalance) -> Payment:
    payment = balance.new_external_payment(disbursement.amount, fence=disbursement.origin)
    if disbursement.payee_id and disbursement.payee_id != payment.payee_id:
        payment.payee_id, payment.payee_name = disbursement.payee_id, ""
    payment.payee_id = payment.payee_id or UNKNOWN_PAYEE
    return payment


def _matches(disbursement: Disbursement, payment: Payment) -> bool:
    ours = identifier_key(payment.payee_id)
    is_same_payee = bool(ours) and identifier_key(disbursement.payee_id) in ("", ours)
    return is_same_payee and payment.amount == disbursement.amount


def parse_row(row: dict[str, Any], *, currency: str) -> Disbursement | None:
    """Return the row's disbursement, or None for an unbound hold. Raise BadRecord on any fault."""
    reference, month, payee_id = row["reference"], row["month"], row["payee_id"]
    faults = {}
    if hold := None if month else HOLD.fullmatch(reference):
        if row["state"] in UNBOUND:
            return None
        reference, month, adjustment = hold[1], tables.read_month(hold[2]), hold[3]
        part, payee_id = f"adjustment:{adjustment}" if adjustment else "", payee_id or row["payee"]
    elif row["kind"] in ("", PaymentKind.MONTHLY):
        part = ""
    elif row["kind"] not in (PaymentKind.TOP_UP, PaymentKind.REISSUE):
        faults["kind"] = _("Its kind is not monthly, top_up or reissue.")
    elif row["payment"].isdecimal():
        part = f"payment:{int(row['payment'])}"
    else:
        faults["kind"] = _("A top-up or reissue needs its number, in the column payment.")
    if row["state"] not in PAID:
        faults["state"] = _(
            "Its state is not “paid”, “disbursed” or “bound”. List only payments that went out."
        )
    if row["currency"] not in ("", currency.lower()):
        faults["currency"] = _("Its currency is not %s.") % currency
    if not 0 < (row["amount"] or 0) < 10**12:
        faults["amount"] = _("Its amount must be above zero, and have at most twelve digits.")
    if not month:
        faults["month"] = _("Give its month as year-month, such as 2027-01.")
    if faults:
        raise BadRecord(faults)
    return Disbursement(
        reference=reference, month=month, part=part, amount=row["amount"], payee_id=payee_id
    )
