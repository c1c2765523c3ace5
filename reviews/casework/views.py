from dataclasses import replace
from datetime import date

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from reviews.agreements import views as agreements
from reviews.agreements.models import Review
from reviews.agreements.ordering import AmountOrder
from reviews.casework import queries
from reviews.casework.models import Evidence
from reviews.codes import ReviewKind, ReviewOutcome, ReviewStage
from workbench.authority.access import AccessContext
from workbench.authority.refusals import NotFound
from workbench.authority.roles import Role
from workbench.ui import formats
from workbench.ui.columns import Column, badge
from workbench.ui.downloads import attachment
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page


def _overdue_badge(due_on: date, access: AccessContext) -> SafeString | None:
    return badge(_("Overdue"), "bad") if due_on < access.today else None


WHO = [
    Column(_("Reference"), "agreement__case__reference", sort="reference"),
    Column(_("Subject"), "agreement__case__subject", sort="subject"),
    Column(_("Kind"), "kind", formats.choice(ReviewKind)),
]
MONTHLY = replace(
    agreements.MONTHLY, lookup="agreement__monthly_amount", sorted_by="agreement__amount_order"
)
OWNER = Column(_("Caseworker"), "agreement__case__owner__name", style="extra")
OFFICE = Column(_("Office"), "agreement__case__office__label", style="extra")
DUE = Column(_("Due"), "due_on", formats.day, sort="due", remark=_overdue_badge)
STAGE = Column(_("Stage"), "stage", formats.choice(ReviewStage), style="extra", tones=Review.TONES)
PROPOSED = Column(
    _("Proposed"), "findings__outcome", formats.choice(ReviewOutcome), tones=Review.TONES
)
COMPLETED = Column(_("Completed"), "completed_on", formats.day, sort="completed")
OUTCOME = Column(_("Outcome"), "outcome", formats.choice(ReviewOutcome), tones=Review.TONES)


def _tabs(access: AccessContext, office: list[Column]) -> dict[str, Tab]:
    proposals = [*WHO, DUE, PROPOSED, MONTHLY, OWNER, *office]
    tabs = {
        "mine": Tab(
            _("Mine"),
            queries.mine,
            _("None of your cases has an open review."),
            columns=[*WHO, DUE, STAGE, MONTHLY, *office],
        ),
        "approval": Tab(
            _("Awaiting approval"),
            queries.awaiting_approval,
            _("Nothing awaits approval."),
            counted=True,
            columns=proposals,
        ),
        "passed_up": Tab(
            _("Passed up to you"),
            queries.passed_up,
            _("No findings have waited too long in an office below yours, or lack an approver."),
            counted=True,
            columns=proposals,
        ),
        "soon": Tab(_("Due soon"), queries.due_soon, _("Nothing is due soon.")),
        "overdue": Tab(
            _("Overdue"), queries.overdue(access.today), _("Nothing is overdue."), counted=True
        ),
        "unassigned": Tab(_("Unassigned"), queries.UNASSIGNED, _("Every review has a caseworker.")),
        "open": Tab(_("All open"), queries.OPEN, _("Your offices have no open reviews.")),
        "done": Tab(
            _("Done"),
            queries.DONE,
            _("No review has been completed yet."),
            columns=[*WHO, COMPLETED, OUTCOME, MONTHLY, OWNER, *office],
            sort="-completed",
        ),
    }
    if not queries.levels_below(access):
        del tabs["passed_up"]
    return tabs


def queue(request: Request) -> HttpResponseBase:
    access = request.access
    usual_tab = "mine" if access.holds(Role.CASEWORKER) else "open"
    offices = office_filter(access, "agreement__case__office")
    office = [OFFICE] if len(offices.choices) > 1 else []
    listing = Listing(
        name="reviews",
        title=_("Reviews"),
        route="review",
        columns=[*WHO, DUE, STAGE, MONTHLY, OWNER, *office],
        sort="due",
        tabs=_tabs(access, office),
        default_tab="approval" if queries.is_approver(access) else usual_tab,
        topics="review agreement",
        bulk=["review.assign_many"],
        search=["agreement__case__search", "agreement__caregiver__search"],
        search_label=_("Search by reference or name"),
        filters=[
            Filter.on("kind", _("Kind"), _("Both kinds"), dict(ReviewKind.choices)),
            agreements.program_filter(access, "agreement__programme"),
            offices,
        ],
    )
    return list_page(request, listing, _listed)


def _listed(access: AccessContext) -> QuerySet[Review]:
    return Review.visible_to(access).annotate(**{MONTHLY.sorted_by: AmountOrder(MONTHLY.lookup)})


def review(request: Request, pk: int) -> HttpResponse:
    """Show a review, with the form for the step that comes next."""
    access = request.access
    found = Review.load(access, pk)
    offered = offer(access, "review.submit", found)
    if found.awaits_approval:
        offered = offer(access, "review.approve_and_reinstate", found)
        if offered.refusal:
            offered = offer(access, "review.approve", found)
    context = offered.action.context(access, found)
    if context.get("why_unapprovable"):
        offered = offer(access, "review.return", found)
    if found.is_open:
        context["offer"] = offered.opened()
    return render_page(request, "casework/review.html", context)


def evidence(request: Request, pk: int) -> HttpResponseBase:
    file = get_object_or_404(Evidence.visible_to(request.access), pk=pk).file
    return attachment(file.chunks(), file.name)


def draft_file(request: Request, pk: int, file_id: int) -> HttpResponseBase:
    for file in Review.load(request.access, pk).files:
        if file.pk == file_id:
            return attachment(file.chunks(), file.name)
    raise NotFound
