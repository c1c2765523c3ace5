from django.db.models import OuterRef, Subquery
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from deliveries.payer.models import Admission, Block
from reviews.agreements.models import Agreement
from reviews.payments import columns, queries
from reviews.payments.calculation import balances
from reviews.payments.codes import STUCK, PaymentState
from reviews.payments.models import Adjustment, Batch, MonthRecord, Payment, QueuedMonth
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page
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
                _("No month has failed, and no change reaches over a year back."),
                counted=True,
            ),
            "restricted": Tab(
                _("Closed to finance"),
                queries.closed_to_finance(),
                _("No restricted case of yours is waiting for finance to be let in."),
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
    context = {
        **month_context(found, access, codes.get(PaymentState(found.state), [])),
        "payment": queries.with_status(Payment.objects.filter(pk=pk)).get(),
        "admissions": Admission.visible_to(access).filter(payment=found.pk).order_by("-pk"),
        "batches": Batch.visible_to(access).filter(lines__payment=found).order_by("-pk"),
    }
    return render(request, "payments/payment.html", context)


def month_context(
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
