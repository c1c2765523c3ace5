from dataclasses import replace

from django.db.models import OuterRef, Q, Subquery
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from deliveries.payer.models import Admission, Block
from reviews.agreements.models import Agreement
from reviews.payments import columns, queries
from reviews.payments.blockers import WITH_PAYER, explain
from reviews.payments.calculation import balances
from reviews.payments.codes import (
    RECOVERING,
    STUCK,
    UNRESOLVED,
    AdjustmentProgress,
    AdjustmentStage,
    PaymentState,
    Resolution,
)
from reviews.payments.models import Adjustment, Batch, MonthRecord, Payment, QueuedMonth
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request


def held_up(request: Request) -> HttpResponseBase:
    """List the agreements whose payments will not move until a person steps in."""
    first = QueuedMonth.objects.filter(agreement=OuterRef("pk"), state__in=STUCK).order_by("month")
    listing = Listing(
        name="held-up",
        title=_("Held up"),
        route="case",
        columns=[
            *columns.of_case(),
            columns.REASON,
            Column(_("Earliest month"), "earliest", formats.month),
            columns.office(),
        ],
        sort="reference",
        tabs={
            "months": Tab(
                _("Months to recalculate"),
                queries.HAS_STUCK_MONTHS,
                _("No month needs you to recalculate it."),
                counted=True,
            ),
            "restricted": Tab(
                _("Restricted cases that finance cannot pay"),
                queries.closed_to_finance(),
                _("None of your restricted cases is waiting for finance to be given access."),
                counted=True,
                columns=[*columns.of_case(), columns.office()],
            ),
        },
        topics="agreement payment",
        search=["case__search"],
        search_label=columns.SEARCH_LABEL,
        bulk=["payment.recalculate_many"],
        template="payments/list.html",
    )
    rows = Agreement.visible_to(request.access).annotate(
        why=Subquery(first.values("state")[:1]), earliest=Subquery(first.values("month")[:1])
    )
    return list_page(request, listing, rows)


def payment_detail(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Payment.load(access, pk)
    codes = {PaymentState.DUE: ["payment.release"], PaymentState.DISBURSED: ["payment.return"]}
    payment = queries.with_status(Payment.objects.filter(pk=pk)).get()
    is_blocked = payment.state == PaymentState.DUE and payment.status not in (
        payment.state,
        WITH_PAYER,
    )
    context = {
        **_month_context(found, access, codes.get(PaymentState(found.state), [])),
        "payment": payment,
        "blocked_because": is_blocked and explain(payment.status),
        "admissions": Admission.visible_to(access).filter(payment=found.pk).order_by("-pk"),
        "batches": Batch.visible_to(access).filter(lines__payment=found).order_by("-pk"),
    }
    return render(request, "payments/payment.html", context)


def _month_context(
    record: MonthRecord, access: AccessContext, codes: list[str]
) -> dict[str, object]:
    """Return the context of payments/record.html, with an offer of each of these actions."""
    same_month = {"agreement": record.agreement_id, "month": record.month}
    return {
        "record": record,
        "offers": [offer(access, code, record) for code in codes],
        "blocks": Block.objects.filter(case=record.agreement_id, month=record.month),
        "balance": not record.queued_month and balances.read_one(record.month_key, access.policy),
        "payments": queries.with_status(Payment.objects.filter(**same_month)).order_by("-pk"),
        "adjustments": Adjustment.objects.filter(**same_month).order_by("-pk"),
    }


ADJUSTMENT_STATUS = Column(
    _("State"),
    "status",
    formats.choice(dict(AdjustmentStage.choices + AdjustmentProgress.choices)),
    tones=Adjustment.TONES,
)
RECOVERY_COLUMNS = [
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
            counted=True,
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
            columns=RECOVERY_COLUMNS,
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
    search_label=columns.SEARCH_LABEL,
    template="payments/list.html",
)


def adjustment_list(request: Request) -> HttpResponseBase:
    access = request.access
    rows, tabs = Adjustment.visible_to(access), dict(ADJUSTMENTS.tabs)
    # Only an agency that ran version 0.1.0 has any to confirm.
    to_confirm = rows.filter(status=AdjustmentProgress.TO_CONFIRM)
    if request.GET.get("tab") != "confirm" and not to_confirm.exists():
        del tabs["confirm"]
    filters = [office_filter(access, "agreement__case__office")]
    return list_page(request, replace(ADJUSTMENTS, tabs=tabs, filters=filters), rows)


def adjustment_detail(request: Request, pk: int) -> HttpResponse:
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
    context = _month_context(found, request.access, codes.get(found.status, []))
    return render(request, "payments/adjustment.html", {**context, "adjustment": found})
