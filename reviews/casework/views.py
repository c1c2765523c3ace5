from dataclasses import replace
from datetime import date
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements import views as agreements
from reviews.agreements.actions import page_offers
from reviews.agreements.models import Agreement, Review
from reviews.agreements.ordering import AmountOrder
from reviews.agreements.policy import reason_name
from reviews.casework import effects, queries
from reviews.casework.forms import FINDINGS_FIELDS, FindingsForm
from reviews.casework.models import Draft, Evidence
from reviews.codes import ReviewKind, ReviewOutcome, ReviewStage, ReviewState, WhoseDeath
from workbench.authority.access import AccessContext
from workbench.authority.policy import Policy
from workbench.authority.refusals import NotFound
from workbench.authority.roles import Role
from workbench.database import compiled
from workbench.forms.fields import DayField
from workbench.ui import formats
from workbench.ui.columns import Column, badge
from workbench.ui.downloads import attachment
from workbench.ui.history.labels import FACTS
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

MAX_NOTICES = 5


def _overdue_badge(due_on: date, access: AccessContext) -> SafeString | None:
    return badge(_("Overdue"), "bad") if due_on < access.today else None


WHO = [
    Column(_("Reference"), "agreement__case__reference", sort="reference"),
    Column(_("Child or client"), "agreement__case__subject", sort="subject"),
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
            _("Nothing is waiting for approval."),
            counted=True,
            columns=proposals,
        ),
        "passed_up": Tab(
            _("Passed up to you"),
            queries.passed_up,
            _(
                "Nothing has been passed up to you. Findings come here when they wait too long, or "
                "when nobody in their own office can approve them."
            ),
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


def review_context(
    access: AccessContext, review: Review, *, reinstating: bool = False
) -> dict[str, Any]:
    """Return the template context of a review's page, which its forms' pages share."""
    findings, agreement = review.findings, review.agreement
    # Findings that a reschedule carried over still belong to the review that they were given for.
    files = _evidence().models(reviews=[review.pk, findings.review_id]) if findings else []
    current = [each for each in files if each.findings_id == review.findings_id]
    earlier = {each.file_id: each for each in files if all(each.file != c.file for c in current)}
    context: dict[str, Any] = {
        "review": review,
        "agreement": agreement,
        "findings": findings,
        "evidence": current,
        "earlier_evidence": list(earlier.values()),
        "offers": page_offers(access, review),
    }
    if findings and review.awaits_approval:
        predicted = effects.predict(review, findings, access)
        if reinstating and predicted.clears_suspension:
            predicted = effects.predict(review, findings, access, agreement.status_since)
        others = {
            "review.approve": _("Approve instead"),
            "review.return": _("Return findings instead"),
            "review.withdraw": _("Withdraw the findings"),
        }
        if why_unapprovable := effects.why_unapprovable(review, findings, access):
            del others["review.approve"]
        elif predicted.clears_suspension:
            others["review.approve"] = _("Approve without reinstating")
            others = {"review.approve_and_reinstate": _("Approve and reinstate instead"), **others}
        context |= {
            "effects": predicted,
            "why_unapprovable": why_unapprovable,
            "comparison": _comparison(agreement, predicted, access.policy),
            "alternatives": [
                (offer(access, code, review), label) for code, label in others.items()
            ],
            "following": queries.is_approver(access) and queries.next_awaiting(access, review.pk),
            "lacks_approver": queries.lacks_approver(access, review),
            "has_waited": findings.submitted_at < queries.waited_too_long(access),
        }
    elif review.is_open:
        if review.kind == ReviewKind.RENEWAL and ReviewKind.PAPER in agreement.open_reviews:
            context["closing"] = [agreement.open_reviews[ReviewKind.PAPER]]
    else:
        if review.state == ReviewState.SUPERSEDED:
            context["successor"] = agreement.reviews.filter(previous=review).first()
        if review.draft:
            context["draft_answers"] = _draft_answers(review.draft, access.policy)
        sent = agreement.case.deliveries.exclude(recipient=None)
        context["deliveries"] = sent.order_by("-pk")[:MAX_NOTICES]
    return context


@compiled.statement  # Every decision runs it.
def _evidence() -> QuerySet[Evidence]:
    attached = Evidence.objects.filter(findings__review__in=compiled.Ids("reviews"))
    return attached.select_related("file").order_by("pk")


def _draft_answers(draft: Draft, policy: Policy) -> list[tuple[Any, Any]]:
    """Return each question that the draft answered, with the answer in words."""
    fields, answers = FindingsForm.base_fields, []
    labels = dict([*ReviewOutcome.choices, *WhoseDeath.choices])
    for name in filter(draft.answers.get, FINDINGS_FIELDS):
        field, answer = fields[name], draft.answers[name]
        if isinstance(field, DayField) and (day := field.to_python(answer)):
            answer = formats.day(day, policy)
        elif name == "reason":
            answer = reason_name(answer, policy)
        elif name in ("outcome", "whose_death"):
            answer = labels[answer]
        answers.append((field.label, answer))
    return answers


def _comparison(
    agreement: Agreement, predicted: effects.Effects, policy: Policy
) -> list[tuple[Any, ...]]:
    """Return the rows of the before-and-after table: label, old value, new value, difference."""
    dues = (
        {kind: review.due_on for kind, review in agreement.open_reviews.items()},
        predicted.dues,
    )
    amounts = (agreement.monthly_amount, predicted.monthly_amount)
    rise = predicted.monthly_amount - agreement.monthly_amount
    difference = (gettext("%s more") if rise > 0 else gettext("%s less")) % formats.money(
        abs(rise), policy
    )
    return [
        (_("Status"), agreement.get_status_display(), str(predicted.status.label), ""),
        (_("Monthly amount"), *(formats.money(amount, policy) for amount in amounts), difference),
        *(
            (
                FACTS[f"{kind}_due"].label,
                *(
                    formats.day(due[kind], policy) if kind in due else gettext("None")
                    for due in dues
                ),
                "",
            )
            for kind in ReviewKind.values
            if any(kind in due for due in dues)
        ),
    ]
