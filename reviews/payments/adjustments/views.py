from dataclasses import replace

from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from reviews.payments import columns
from reviews.payments.codes import (
    RECOVERING,
    UNRESOLVED,
    AdjustmentProgress,
    AdjustmentStage,
    Resolution,
)
from reviews.payments.models import Adjustment
from reviews.payments.views import month_context
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.requests import Request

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
    context = month_context(found, request.access, codes.get(found.status, []))
    return render(request, "payments/adjustment.html", {**context, "adjustment": found})
