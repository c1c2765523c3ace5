from django.db.models import F, Q, Value
from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands.queries import unmatched_in
from reviews.payments import columns
from reviews.payments.batches import bank_file
from reviews.payments.blockers import IS_QUEUED
from reviews.payments.codes import BatchState, PaymentState
from reviews.payments.labels import batch_name
from reviews.payments.models import Batch, Payment
from workbench.authority.exports import Export
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.transaction import authority
from workbench.ui import downloads, formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page
from workbench.ui.offers import offer
from workbench.ui.requests import Request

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
            _("Every batch is settled."),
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
                Q(state=PaymentState.RELEASED, fence=found.fence) & IS_QUEUED,
                _("Nothing is waiting for this batch to be settled."),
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
            "obstacles": is_open and not is_partial and bank_file.obstacles(found, access.policy),
            "unmatched": is_open and unmatched_in(access, found.month),
            "changed": is_open and rows.filter(IS_QUEUED).count(),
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
            raise Conflict(_("This batch is settled, so its file must not go to the bank again."))
        if found.is_partly_hidden_from(current.access):
            raise NotPermitted(_("The file has payments in cases that you cannot see."))
        if obstacles := bank_file.obstacles(found, current.access.policy):
            offers = [offer(current.access, "batch.withdraw", found)]
            context = {"batch": found, "obstacles": obstacles, "offers": offers}
            return render(request, "payments/file_refused.html", context, status=409)
        current.prove().record(found, event="batch.download")
    chunks = bank_file.file_of(found)
    return downloads.attachment(chunks, f"batch-{pk}.csv", downloads.TABLE_TYPES["csv"])
