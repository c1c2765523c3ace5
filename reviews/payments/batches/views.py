from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from babel.numbers import get_currency_precision
from django.db.models import F, Q, QuerySet, Value
from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands.queries import unmatched_in
from deliveries.payer.models import Block
from reviews.payments import blockers, columns
from reviews.payments.batches import store
from reviews.payments.calculation import balances
from reviews.payments.codes import BatchState, PaymentState
from reviews.payments.labels import batch_name
from reviews.payments.models import Batch, Disbursement, Payment
from workbench.authority.exports import Export
from workbench.authority.policy import Policy
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.transaction import authority
from workbench.journal.queries import history
from workbench.tables import csv_chunks
from workbench.ui import downloads, formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page
from workbench.ui.offers import offer
from workbench.ui.requests import Request

# These are read by programs, so they are never translated.
FILE_COLUMNS = "batch payment reference month kind payee_id payee amount currency".split()
BATCHES = Listing(
    name="batches",
    title=_("Batches"),
    route="batch",
    columns=[
        Column(_("Batch"), "id", batch_name),
        columns.MONTH,
        Column(_("Payments"), "count", formats.number, style="number extra"),
        Column(_("Total"), "total", formats.money, style="number"),
        Column(_("State"), "state", formats.choice(BatchState), tones=Batch.TONES),
        Column(_("Released by"), "released_by__name", style="extra"),
        Column(_("Released"), "released_at", formats.instant, style="extra"),
    ],
    tabs={
        "all": Tab(_("All"), Q(), _("No batch has been released yet.")),
        "released": Tab(
            _("Awaiting the bank"),
            Q(state=BatchState.RELEASED),
            _("No batch is waiting for the bank."),
            counted=True,
        ),
    },
    topics="batch",
    template="payments/list.html",
)


def batch_list(request: Request) -> HttpResponseBase:
    return list_page(request, BATCHES, Batch.visible_to)


def batch_detail(request: Request, pk: int) -> HttpResponseBase:
    access = request.access
    found = Batch.load(access, pk)
    rows = Payment.visible_to(access).filter(lines__batch=found)
    is_open = found.state == BatchState.RELEASED
    codes = ["batch.disburse", "batch.withdraw"] if is_open else []
    is_partial = found.is_partly_hidden_from(access)
    listing = Listing(
        name=f"batch-{pk}-list",
        title=str(found),
        route="payment",
        columns=columns.PAYMENTS,
        sort="id",
        tabs={
            "all": Tab(_("Payments"), Q(), _("Its payments are in cases that you cannot see.")),
            "changed": Tab(
                _("Changed since release"),
                Q(state=PaymentState.RELEASED, fence=found.fence) & blockers.AWAITS_RECALCULATION,
                _("No agreement in this batch is waiting to be recalculated."),
            ),
        },
        topics="payment",
        search=["agreement__case__search", "recipient__search"],
        search_label=columns.SEARCH_LABEL,
        template="payments/batch.html",
        context={
            "batch": found,
            "is_open": is_open,
            "offers": [offer(access, code, found) for code in codes],
            "is_partial": is_partial,
            "obstacles": is_open and not is_partial and _obstacles(found, access.policy),
            "unmatched": is_open and unmatched_in(access, found.month),
            "changed": is_open and rows.filter(blockers.AWAITS_RECALCULATION).count(),
        },
    )
    # A withdrawn batch paid nothing, whatever became of its payments afterwards.
    status = Value(found.state) if found.state == BatchState.WITHDRAWN else F("state")
    return list_page(request, listing, rows.annotate(status=status))


def batch_file(request: Request, pk: int) -> HttpResponseBase:
    """Serve the whole file or none of it, and only while the bank has yet to pay it."""
    with authority(Export.code, actor=request.actor) as current:
        found = Batch.load(current.access, pk)
        if found.state != BatchState.RELEASED:
            raise Conflict(
                _("This batch was paid or withdrawn, so its file must not go to the bank again.")
            )
        if found.is_partly_hidden_from(current.access):
            raise NotPermitted(_("The file has payments in cases that you cannot see."))
        if obstacles := _obstacles(found, current.access.policy):
            offers = [offer(current.access, "batch.withdraw", found)]
            context = {"batch": found, "obstacles": obstacles, "offers": offers}
            return render(request, "payments/file_refused.html", context, status=409)
        current.prove().record(found, event="batch.download")
    chunks = file_of(found)
    return downloads.attachment(chunks, f"batch-{pk}.csv", downloads.TABLE_TYPES["csv"])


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


def _obstacles(batch: Batch, policy: Policy) -> list[Obstacle]:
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
    why = gettext("The old system may have paid this month already.")
    reasons = {case_id: (why, url) for case_id, url in blocks.values_list("case", "url")}
    why = gettext("It was recorded as paid after a restore.")
    for agreement_id, paid_month in Disbursement.uncounted(list(agreements)):
        if paid_month == month:
            reasons[agreement_id] = why, ""
    for payment in payments.filter(agreement__in=reasons):
        yield Obstacle(payment, *reasons[payment.agreement_id])


def _no_longer_due(payments: QuerySet[Payment], policy: Policy) -> Iterator[Obstacle]:
    """Yield the payments that are too large or misdirected. A top-up can follow a short one."""
    changed = list(payments.filter(blockers.AWAITS_RECALCULATION))
    months = balances.read([payment.month_key for payment in changed], policy)
    for payment, balance in zip(changed, months, strict=True):
        if not balance.goes_to_payee(payment):
            yield Obstacle(payment, gettext("This month's payment now goes to another payee."))
        elif balance.shortfall < 0:
            why = gettext("It would pay more than is now due for the month, which is %s.")
            yield Obstacle(payment, why % formats.money(balance.due.amount, policy))
