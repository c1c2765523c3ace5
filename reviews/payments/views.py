from dataclasses import replace

from django.db.models import F, OuterRef, Q, Subquery, Value
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands.queries import unmatched_in
from deliveries.payer.models import Admission, Block
from reviews.agreements.models import Agreement
from reviews.payments import batches, columns, queries
from reviews.payments.calculation import balances
from reviews.payments.codes import (
    RECOVERING,
    STUCK,
    UNRESOLVED,
    AdjustmentProgress,
    AdjustmentStage,
    BatchState,
    PaymentState,
    Resolution,
)
from reviews.payments.labels import batch_name
from reviews.payments.models import Adjustment, Batch, MonthRecord, Payment, QueuedMonth
from workbench.authority.access import AccessContext
from workbench.authority.exports import Export
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.transaction import authority
from workbench.ui import downloads, formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request

SEARCH_LABEL = _("Search by reference or name")

ADJUSTMENT_STATUS = Column(
    _("State"),
    "status",
    formats.choice(dict(AdjustmentStage.choices + AdjustmentProgress.choices)),
    tones=Adjustment.TONES,
)
RECOVERIES = [
    *columns.of_case("agreement__"),
    columns.MONTH,
    Column(_("Repaid"), "collected", formats.money, style="number extra"),
    Column(_("Still to collect"), "remaining", formats.money, style="number"),
    ADJUSTMENT_STATUS,
    columns.office("agreement__"),
]
ADJUSTMENTS = Listing(
    name="adjustments",
    title=_("Adjustments"),
    route="adjustment",
    columns=[
        *columns.of_case("agreement__"),
        columns.MONTH,
        columns.AMOUNT,
        ADJUSTMENT_STATUS,
        Column(_("Resolution"), "resolution", formats.choice(Resolution), style="extra"),
        columns.office("agreement__"),
    ],
    sort="id",
    tabs={
        "unresolved": Tab(
            _("Unresolved"), Q(stage__in=UNRESOLVED), _("No adjustment is waiting."), counted=True
        ),
        "approval": Tab(
            _("Awaiting approval"),
            Q(stage=AdjustmentStage.PROPOSED),
            _("None awaits approval."),
            True,
        ),
        "confirm": Tab(
            _("To confirm"),
            Q(status=AdjustmentProgress.TO_CONFIRM),
            _("No recovery from before the upgrade is waiting to be confirmed."),
            counted=True,
        ),
        "collect": Tab(
            _("To collect"),
            Q(status=AdjustmentProgress.TO_COLLECT),
            _("No recovery is waiting for money."),
            counted=True,
            columns=RECOVERIES,
        ),
        "resolved": Tab(
            _("Resolved"),
            Q(stage=AdjustmentStage.RESOLVED) & ~Q(status__in=RECOVERING),
            _("None is resolved yet."),
            sort="-id",
        ),
        "all": Tab(_("All"), Q(), _("No paid month has needed an adjustment."), sort="-id"),
    },
    topics="adjustment",
    search=["agreement__case__search"],
    search_label=SEARCH_LABEL,
    template="payments/list.html",
)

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
    sort="-id",
    tabs={
        "all": Tab(_("All"), Q(), _("No batch has been released yet.")),
        "released": Tab(
            _("Awaiting the bank"), Q(state=BatchState.RELEASED), _("Every batch is settled."), True
        ),
    },
    topics="batch",
    template="payments/list.html",
)


def adjustments(request: Request) -> HttpResponseBase:
    access = request.access
    rows, tabs = Adjustment.visible_to(access), dict(ADJUSTMENTS.tabs)
    # Only an agency that ran version 0.1.0 has any to confirm.
    if (
        request.GET.get("tab") != "confirm"
        and not rows.filter(status=AdjustmentProgress.TO_CONFIRM).exists()
    ):
        del tabs["confirm"]
    filters = [office_filter(access, "agreement__case__office")]
    return list_page(request, replace(ADJUSTMENTS, tabs=tabs, filters=filters), rows)


def batch_list(request: Request) -> HttpResponseBase:
    return list_page(request, BATCHES, Batch.visible_to(request.access))


def held_up(request: Request) -> HttpResponseBase:
    """Agreements whose payments will not move until a person steps in."""
    first = QueuedMonth.objects.filter(agreement=OuterRef("pk"), state__in=STUCK).order_by("month")
    listing = Listing(
        name="held-up",
        title=_("Held up"),
        route="case",
        columns=[
            *columns.of_case(),
            columns.WHY,
            Column(_("Earliest month"), "earliest", formats.month),
            columns.office(),
        ],
        sort="reference",
        tabs={
            "months": Tab(
                _("Months to recalculate"),
                queries.HAS_STUCK_MONTHS,
                _("No month has failed, and no change reaches over a year back."),
                counted=True,
            ),
            "restricted": Tab(
                _("Closed to finance"),
                queries.without_finance(),
                _("No restricted case of yours is waiting for finance to be let in."),
                counted=True,
                columns=[*columns.of_case(), columns.office()],
            ),
        },
        topics="agreement payment",
        search=["case__search"],
        search_label=SEARCH_LABEL,
        bulk=["payment.recalculate_many"],
        template="payments/list.html",
    )
    rows = Agreement.visible_to(request.access).annotate(
        why=Subquery(first.values("state")[:1]), earliest=Subquery(first.values("month")[:1])
    )
    return list_page(request, listing, rows)


def payment(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Payment.load(access, pk)
    codes = {PaymentState.DUE: ["payment.release"], PaymentState.DISBURSED: ["payment.return"]}
    context = {
        **_of_its_month(found, access, codes.get(PaymentState(found.state), [])),
        "payment": queries.with_status(Payment.objects.filter(pk=pk)).get(),
        "admissions": Admission.visible_to(access).filter(payment=found.pk).order_by("-pk"),
        "batches": Batch.visible_to(access).filter(lines__payment=found).order_by("-pk"),
    }
    return render(request, "payments/payment.html", context)


def adjustment(request: Request, pk: int) -> HttpResponse:
    found = Adjustment.load(request.access, pk)
    receipts = ["adjustment.record_receipt", "adjustment.cancel_receipt"]
    codes: dict[str, list[str]] = {
        AdjustmentStage.OPEN: ["adjustment.propose"],
        AdjustmentStage.PROPOSED: ["adjustment.approve", "adjustment.turn_down"],
        AdjustmentProgress.TO_CONFIRM: ["adjustment.confirm_recovery"],
        AdjustmentProgress.TO_COLLECT: [*receipts, "adjustment.stop_collecting"],
        AdjustmentProgress.UNCOLLECTED: receipts,
        AdjustmentProgress.REPAID: ["adjustment.cancel_receipt"],
    }
    context = _of_its_month(found, request.access, codes.get(found.status, []))
    return render(request, "payments/adjustment.html", {**context, "adjustment": found})


def batch(request: Request, pk: int) -> HttpResponseBase:
    access = request.access
    found = Batch.load(access, pk)
    rows = Payment.visible_to(access).filter(lines__batch=found)
    is_open = found.state == BatchState.RELEASED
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
                Q(state=PaymentState.RELEASED, fence=found.fence) & queries.IS_QUEUED,
                _("Nothing is waiting for this batch to be settled."),
            ),
        },
        topics="payment",
        search=["agreement__case__search", "recipient__search"],
        search_label=SEARCH_LABEL,
        template="payments/batch.html",
        context={
            "batch": found,
            "is_open": is_open,
            "offers": _offers(access, found, ["batch.disburse", "batch.withdraw"] * is_open),
            "is_partial": is_partial,
            "obstacles": is_open and not is_partial and batches.obstacles(found, access.policy),
            "unmatched": is_open and unmatched_in(access, found.month),
            "changed": is_open and rows.filter(queries.IS_QUEUED).count(),
        },
    )
    # A withdrawn batch paid nothing, whatever became of its payments afterwards.
    position = Value(found.state) if found.state == BatchState.WITHDRAWN else F("state")
    return list_page(request, listing, rows.annotate(position=position))


def batch_file(request: Request, pk: int) -> HttpResponseBase:
    """The whole file or none of it, and only while the bank has yet to pay it."""
    with authority(Export.code, actor=request.actor) as current:
        found = Batch.load(current.access, pk)
        if found.state != BatchState.RELEASED:
            raise Conflict(_("This batch is settled, so its file must not go to the bank again."))
        if found.is_partly_hidden_from(current.access):
            raise NotPermitted(_("The file has payments in cases that you cannot see."))
        if obstacles := batches.obstacles(found, current.access.policy):
            offers = _offers(current.access, found, ["batch.withdraw"])
            context = {"batch": found, "obstacles": obstacles, "offers": offers}
            return render(request, "payments/file_refused.html", context, status=409)
        current.prove().record(found, event="batch.download")
    chunks = batches.file_of(found)
    return downloads.attachment(chunks, f"batch-{pk}.csv", downloads.TABLE_TYPES["csv"])


def _of_its_month(
    record: MonthRecord, access: AccessContext, codes: list[str]
) -> dict[str, object]:
    its = {"agreement": record.agreement_id, "month": record.month}
    return {
        "record": record,
        "offers": _offers(access, record, codes),
        "blocks": Block.objects.filter(case=record.agreement_id, month=record.month),
        "wait": QueuedMonth.objects.filter(**its).first(),
        "book": not record.wait and balances.read([record.pair], access.policy)[0],
        "payments": queries.with_status(Payment.objects.filter(**its)).order_by("-pk"),
        "adjustments": Adjustment.objects.filter(**its).order_by("-pk"),
    }


def _offers(access: AccessContext, record: MonthRecord | Batch, codes: list[str]) -> list[Offer]:
    return [offer(access, code, record) for code in codes]
