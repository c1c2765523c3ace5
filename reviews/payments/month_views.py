"""A month's pages: its payments and totals, what is missing, and what has changed."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from reviews.payments import blockers, columns, queries
from reviews.payments.codes import Difference, PaymentKind, PaymentState
from reviews.payments.models import Batch, Month, Payment
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months
from workbench.authority.refusals import NotFound
from workbench.authority.roles import Role
from workbench.ui import counts, formats
from workbench.ui.columns import Column
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request

PAYMENT_TABS = {
    "all": Tab(_("All"), ~Q(state=PaymentState.VOID), _("This month has no payments.")),
    "due": Tab(
        pgettext_lazy("payment", "Due"), blockers.CLEAR, _("No payment is waiting to be released.")
    ),
    "blocked": Tab(_("Blocked"), blockers.BLOCKED, _("No payment is blocked.")),
    "released": Tab(_("Released"), blockers.ON_ITS_WAY, _("Nothing is on its way.")),
    "disbursed": Tab(
        _("Paid"), Q(state=PaymentState.DISBURSED), _("No payment is confirmed as paid yet.")
    ),
    "returned": Tab(
        pgettext_lazy("payment", "Returned"),
        Q(state=PaymentState.RETURNED),
        _("The bank has returned nothing."),
    ),
    "void": Tab(_("Void"), Q(state=PaymentState.VOID), _("No payment was voided.")),
}

DIFFERENCE_COLUMNS = [
    *columns.of_case(),
    Column(
        _("Difference"), "how", formats.choice(Difference), tones={"payee": "warn", "new": "info"}
    ),
    Column(_("Month before"), "last__amount", formats.money, style="number extra"),
    Column(_("This month"), "this__amount", formats.money, style="number extra"),
    Column(_("Change"), "change", formats.money, sort="change", style="number"),
    columns.office(),
]


@dataclass(frozen=True)
class PaymentsOf:
    """A month's list. Unlike a partial it equals another request's, so its SQL is compiled once."""

    month: date

    def __call__(self, access: AccessContext) -> QuerySet[Payment]:
        return queries.with_status(Payment.visible_to(access).filter(month=self.month))


def payments(request: Request, month: date | None = None) -> HttpResponseBase:
    access = request.access
    month = month or _default_month(access)
    base = _listing(access, month, "payments", columns.PAYMENTS, PAYMENT_TABS, path="agreement__")
    context = dict(base.context)
    # Adding up a month reads all of it, so only its front page does.
    if not request.GET:
        context["summary"] = SimpleLazyObject(partial(_summary, access, month))
    if not request.GET or request.GET.get("tab") in ("due", "blocked"):
        context["steps"] = SimpleLazyObject(partial(_next_steps, access, month))
    listing = replace(
        base,
        route="payment",
        sort="id",
        context=context,
        search=[*base.search, "recipient__search"],
        filters=[
            Filter.on("kind", _("Kind"), _("All kinds"), dict(PaymentKind.choices)),
            *base.filters,
        ],
    )
    return list_page(request, listing, PaymentsOf(month))


def missing(request: Request, month: date) -> HttpResponseBase:
    monthly = Column(_("Monthly"), "monthly_amount", formats.money, style="number extra")
    shown = [*columns.of_case(), columns.REASON, monthly, columns.office()]
    tabs = {"all": Tab(_("Missing"), Q(), _("Every agreement that is due a payment has one."))}
    listing = _listing(request.access, month, "missing", shown, tabs)
    return list_page(request, listing, queries.missing(request.access, month))


def differing(request: Request, month: date) -> HttpResponseBase:
    tabs = {"all": Tab(_("All differences"), Q(), _("This month is the same as the one before."))}
    for how in Difference:
        rows = partial(queries.differing_by, month=month, how=how)
        tabs[how.value] = Tab(
            how.label, rows, _("No payment differs from the month before in this way.")
        )
    listing = _listing(request.access, month, "differences", DIFFERENCE_COLUMNS, tabs)
    return list_page(request, listing, queries.differing(request.access, month))


def _default_month(access: AccessContext) -> date:
    """Return the month that has just ended, or the current one if payments began only then."""
    current = blockers.current_month(access)
    began = Month.objects.filter(pk__lt=Month.of(current).pk).exists()
    return add_months(current, -1) if began or not Month.objects.exists() else current


def _listing(
    access: AccessContext,
    month: date,
    name: str,
    shown: list[Column],
    tabs: dict[str, Tab],
    path: str = "",
) -> Listing:
    """Return one of a month's three lists. `path` leads from a row to its agreement."""
    if month > access.today:
        raise NotFound
    return Listing(
        name=f"{name}-{month:%Y-%m}",
        title=_("Payments for %s") % formats.month(month, access.policy),
        route="case",
        columns=shown,
        sort="reference",
        tabs=tabs,
        topics="payment agreement admission",
        search=[f"{path}case__search"],
        search_label=columns.SEARCH_LABEL,
        filters=[office_filter(access, f"{path}case__office")],
        template="payments/month.html",
        context={"month": month},
    )


def _next_steps(access: AccessContext, month: date) -> dict[str, Any]:
    """Return what finance can do next: release this month, or turn to another."""
    if not access.holds(Role.FINANCE):
        return {}
    others = queries.months_with_due(access).models()
    return {
        "release": offer(access, "batch.release", Month.of(month)),
        "other_months": [each for each in others if each.first_day != month],
    }


def _summary(access: AccessContext, month: date) -> dict[str, Any]:
    current = blockers.current_month(access)
    earlier = Month.objects.filter(pk__lt=Month.of(month).pk).exists()
    return {
        **queries.totals(access, month),
        "missing": queries.count_missing(access, month),
        "differences": counts.shown(*queries.count_differing(access, month).values())[0],
        "previous": earlier and add_months(month, -1),
        "next": month < current and add_months(month, 1),
        "opens_on": month == current and add_months(month, 1),
        "batches": Batch.visible_to(access).filter(month=month).order_by("-pk")[:5],
        "is_partial": access.holds(Role.FINANCE) and not access.covers(None, Role.FINANCE),
    }
