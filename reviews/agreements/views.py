from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any, cast

from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from deliveries.notices import Notice
from reviews.agreements import queries
from reviews.agreements.actions import AgreementAction, NotifyingAction, page_offers
from reviews.agreements.duplicates import duplicates_on_record
from reviews.agreements.models import Agreement, Interval, Terms
from reviews.agreements.notices.wording import BLANK
from reviews.agreements.ordering import AmountOrder
from reviews.agreements.policy import Reviews, programme_name
from reviews.codes import NOT_ENDED, Status
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.models import Office
from workbench.authority.perform import load_subject
from workbench.authority.refusals import NotFound, NotPermitted
from workbench.authority.rules import grants_for
from workbench.people.caseload import unassigned
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.kept_files import KeptFiles
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request, render_page
from workbench.ui.views import do

# This column sorts by the annotation that `listed` adds.
MONTHLY = Column(
    _("Monthly"),
    "monthly_amount",
    formats.money,
    "amount",
    "number extra",
    sorted_by="amount_order",
)
COLUMNS = [
    Column(_("Reference"), "case__reference", sort="reference"),
    Column(_("Child or client"), "case__subject", sort="subject"),
    Column(_("Status"), "status", formats.choice(Status), tones=Agreement.TONES),
    Column(_("Program"), "programme", programme_name, style="extra"),
    MONTHLY,
    Column(_("Caseworker"), "case__owner__name", style="extra"),
]
OFFICE = Column(_("Office"), "case__office__label", style="extra")

TABS = {
    "all": Tab(_("All"), Q(), _("Your offices have no agreements yet.")),
    "active": Tab(_("Active"), Q(status=Status.ACTIVE), _("No agreement is active.")),
    "suspended": Tab(_("Suspended"), Q(status=Status.SUSPENDED), _("No agreement is suspended.")),
    "pending": Tab(_("Pending"), Q(status=Status.PENDING), _("No agreement is pending.")),
    "reinstate": Tab(
        _("Ready to reinstate"),
        Q(is_reviewed=True),
        _("No agreement is still suspended after its overdue review was completed."),
        counted=True,
    ),
    "unassigned": Tab(
        _("Unassigned"),
        Q(unassigned("case__"), status__in=NOT_ENDED),
        _("Every agreement has a caseworker."),
    ),
    "restricted": Tab(
        _("Restricted"),
        Q(case__restricted=True),
        _("You do not have access to any restricted case."),
    ),
    "ended": Tab(_("Ended"), ~Q(status__in=NOT_ENDED), _("No agreement has ended.")),
}


def program_filter(access: AccessContext, lookup: str) -> Filter:
    policy = access.policy
    names = {code: programme_name(code, policy) for code in policy[Reviews].programmes}
    return Filter.on(lookup, _("Program"), _("All programs"), names)


def listed(access: AccessContext) -> QuerySet[Agreement]:
    """Return the agreements that the person may see, annotated for the `MONTHLY` column."""
    return Agreement.visible_to(access).annotate(amount_order=AmountOrder("monthly_amount"))


def agreements(request: Request) -> HttpResponseBase:
    access = request.access
    offices = office_filter(access, "case__office")
    listing = Listing(
        name="agreements",
        title=_("Agreements"),
        route="case",
        columns=[*COLUMNS, OFFICE] if len(offices.choices) > 1 else COLUMNS,
        sort="reference",
        tabs=TABS,
        topics="agreement case",
        search=["case__search", "caregiver__search"],
        search_label=_("Search by reference or name"),
        filters=[program_filter(access, "programme"), offices],
        bulk=["agreement.assign_many"],
        template="agreements/agreements.html",
        context={
            "may_create": bool(grants_for(access, "agreement.create")),
            "unsupervised": partial(_unsupervised, access),
        },
    )
    return list_page(request, listing, listed)


def agreement(request: Request, pk: int) -> HttpResponse:
    found = Agreement.load(request.access, pk)
    context = {
        "agreement": found,
        "reviews": sorted(found.reviews.order_by("-pk"), key=lambda review: not review.is_open),
        "terms": _with_replaced(found.terms.order_by("-pk")),
        "intervals": _with_replaced(found.intervals.order_by("-pk")),
        "let_in": queries.people_let_in(found.case) if found.case.restricted else (),
        "duplicates": [o for o in duplicates_on_record(found, request.access) if o.is_visible],
        "menu": _menu(request.access, found),
        "deliveries": found.case.deliveries.exclude(recipient=None).order_by("-pk"),
    }
    return render_page(request, "agreements/agreement.html", context)


def new(request: Request) -> HttpResponse:
    """Show the form for a new agreement, first asking for its office if there is a choice."""
    offices = queries.offices_for(request.access, "agreement.create").filter(is_closed=False)
    offers = [offer(request.access, "agreement.create", office) for office in offices]
    if not offers:
        raise NotPermitted(_("None of your roles lets you create an agreement."))
    if len(offers) == 1:
        return do(request, "agreement.create", offices[0].pk)
    return render(request, "agreements/new.html", {"offers": offers})


def _unsupervised(access: AccessContext) -> tuple[int, Offer] | None:
    """Return how many restricted cases have no supervisor, and the offer to take them over."""
    grants = grants_for(access, "agreement.take_over")
    if not grants or not (cases := queries.unsupervised_cases(access).values_list("office")):
        return None
    widest = next(grant for grant in reversed(grants) if grant.covers(*cases[0]))
    office = Office.objects.get(pk=widest.office_id)
    return len(cases), offer(access, "agreement.take_over", office)


def _with_replaced(newest_first: Iterable[Terms | Interval]) -> list[tuple[Any, bool]]:
    """Pair each row with whether newer rows override all of its days."""
    rows, replaced_from = [], date.max
    for row in newest_first:
        rows.append((row, row.starts_on >= replaced_from))
        replaced_from = min(replaced_from, row.starts_on)
    return rows


def _menu(access: AccessContext, agreement: Agreement) -> dict[str, list[Offer]]:
    """Return the page's buttons, and the offers under "More actions" with available ones first."""
    offers = page_offers(access, agreement)
    buttons = [o for o in offers if cast(AgreementAction, o.action).has_button and not o.refusal]
    tie = agreement.caregiver.ties.get(case=agreement.case)
    tie.case = agreement.case
    more = [*(each for each in offers if each not in buttons), offer(access, "message.write", tie)]
    return {"buttons": buttons, "more": sorted(more, key=lambda each: each.refusal is not None)}


def preview(request: Request, code: str, subject_id: int) -> HttpResponse:
    """Render the preview for the answers so far. It leaves the form's capability unused."""
    action, access = ACTIONS.get(code), request.access
    if not isinstance(action, NotifyingAction):
        raise NotFound
    if request.method != "POST":
        return do(request, code, subject_id)
    subject = load_subject(access, action, subject_id)
    offered = offer(access, code, subject)
    if isinstance(offered.refusal, NotPermitted):
        raise offered.refusal
    data: QueryDict = request.POST
    if not request.htmx:  # Rendering the whole page again empties its file inputs.
        kept = KeptFiles(access.person, action, subject_id)
        kept.add_ticked(data, request.FILES)
        data = kept.keep(data, request.FILES)
    offered = replace(
        offered,
        form=action.form(data, access=access, subject=subject),
        token=request.POST.get("capability", ""),
    )
    context = {"offer": offered, "subject": subject}
    if request.htmx:
        return render(request, "agreements/preview.html", context)
    return render(request, action.template, action.context(access, subject) | context)


def previewed_notices(offered: Offer) -> list[Notice]:
    """Return the notices for an offer's form, using the answers given so far."""
    form, action = offered.form, offered.action
    if form is None or offered.refusal or not isinstance(action, NotifyingAction):
        return []
    answers = form.initial
    if form.is_bound:
        form.is_valid()
        answers = form.cleaned_data
    return action.notices(offered.access, offered.subject, defaultdict(lambda: BLANK, answers))
