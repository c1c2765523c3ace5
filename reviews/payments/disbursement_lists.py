"""Reads a list of what was paid: a batch's own file, a payer's holds, or a bank's statement."""

import re
from typing import Any

from django.utils.translation import gettext as _

from reviews.payments.codes import PaymentKind
from reviews.payments.models import Disbursement
from workbench import tables
from workbench.tables import BadRecord, Column

COLUMNS = [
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


def parse_row(row: dict[str, Any], *, currency: str) -> Disbursement | None:
    """Return the row's disbursement, or None for an unbound hold. Raise BadRecord on any fault."""
    reference, month, payee_id = row["reference"], row["month"], row["payee_id"]
    faults = {}
    if hold := None if month else HOLD.fullmatch(reference):
        if row["state"] in UNBOUND:
            return None
        reference, month, adjustment = hold[1], tables.read_month(hold[2]), hold[3]
        part, payee_id = f"adjustment:{adjustment}" if adjustment else "", payee_id or row["payee"]
    else:
        try:
            part = _part(row["kind"], row["payment"])
        except ValueError as error:
            faults["kind"] = str(error)
    if row["state"] not in PAID:
        faults["state"] = _("Its state is not “paid”, “disbursed” or “bound”. List only what went.")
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


def _part(kind: str, payment: str) -> str:
    if kind in ("", PaymentKind.MONTHLY):
        return ""
    if kind not in (PaymentKind.TOP_UP, PaymentKind.REISSUE):
        raise ValueError(_("Its kind is not monthly, top_up or reissue."))
    if not payment.isdecimal():
        raise ValueError(_("A top-up or reissue needs its number, in the column payment."))
    return f"payment:{int(payment)}"
