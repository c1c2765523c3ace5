"""A batch's file for the bank, and the checks that are made before each download."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from babel.numbers import get_currency_precision
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from deliveries.payer.models import Block
from reviews.payments import blockers
from reviews.payments.batches import store
from reviews.payments.calculation import balances
from reviews.payments.codes import PaymentState
from reviews.payments.models import Batch, Disbursement, Payment
from workbench.authority.policy import Policy
from workbench.journal.queries import history
from workbench.tables import csv_chunks
from workbench.ui import formats

# These are read by programs, so they are never translated.
FILE_COLUMNS = "batch payment reference month kind payee_id payee amount currency".split()


def file_of(batch: Batch) -> Iterator[bytes]:
    """Return the file's CSV. It holds only what cannot change, so it is the same each time."""
    places = get_currency_precision(batch.currency)
    columns = ("pk", "agreement__case__reference", "kind", "payee_id", "payee_name", "amount")
    payments = Payment.objects.filter(lines__batch=batch).order_by("pk").values_list(*columns)
    month = f"{batch.month:%Y-%m}"
    rows = (
        (batch.pk, pk, reference, month, *kind_and_payee, round(amount, places), batch.currency)
        for pk, reference, *kind_and_payee, amount in payments.iterator(chunk_size=store.CHUNK_SIZE)
    )
    return csv_chunks(FILE_COLUMNS, rows, bom=True)


class Obstacle(NamedTuple):
    """A reason why one payment keeps its batch's file from the bank, and where to read more."""

    payment: Payment
    why: str
    url: str = ""


def obstacles(batch: Batch, policy: Policy) -> list[Obstacle]:
    """Return what has made this open batch's payments unsafe to send since it was released."""
    payments = Payment.objects.filter(lines__batch=batch).select_related("agreement__case")
    found = list(_paid_elsewhere(payments, batch.month))
    # Only version 0.1.0 released payments with bad ids.
    checked = payments.annotate(bad_id=blockers.kind_of_bad_id(PaymentState.RELEASED))
    for payment in checked.filter(bad_id__isnull=False):
        found.append(Obstacle(payment, blockers.explain(payment.bad_id)))
    # Once the bank may have the file, a changed agreement is put right by an adjustment instead.
    if not history(*batch.key).filter(action="batch.download").exists():
        found += _no_longer_due(payments, policy)
    return sorted(found, key=lambda obstacle: obstacle.payment.pk)


def _paid_elsewhere(payments: QuerySet[Payment], month: date) -> Iterator[Obstacle]:
    agreements = payments.values_list("agreement", flat=True)
    blocks = Block.objects.filter(case__in=agreements, month=month)
    why = _("An older command may have paid this month already.")
    reasons = {case_id: (why, url) for case_id, url in blocks.values_list("case", "url")}
    why = _("It was recorded as paid after a restore.")
    for agreement_id, paid_month in Disbursement.uncounted(list(agreements)):
        if paid_month == month:
            reasons[agreement_id] = why, ""
    for payment in payments.filter(agreement__in=reasons):
        yield Obstacle(payment, *reasons[payment.agreement_id])


def _no_longer_due(payments: QuerySet[Payment], policy: Policy) -> Iterator[Obstacle]:
    """Yield the payments that are too large or misdirected. A top-up can follow a short one."""
    changed = list(payments.filter(blockers.IS_QUEUED))
    months = balances.read([payment.month_key for payment in changed], policy)
    for payment, balance in zip(changed, months, strict=True):
        if not balance.goes_to_payee(payment):
            yield Obstacle(payment, _("This month's payment now goes to another payee."))
        elif balance.shortfall < 0:
            why = _("It would pay more than is now due for the month, which is %s.")
            yield Obstacle(payment, why % formats.money(balance.due.amount, policy))
