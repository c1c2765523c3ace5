from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviews.agreements.actions import page_offers
from reviews.agreements.models import Agreement, Review
from reviews.agreements.policy import reason_name
from reviews.casework import effects, queries
from reviews.casework.forms import FINDINGS_FIELDS, FindingsForm
from reviews.casework.models import Draft, Evidence
from reviews.codes import ReviewKind, ReviewOutcome, ReviewState, WhoseDeath
from workbench.authority.access import AccessContext
from workbench.authority.policy import Policy
from workbench.database import compiled
from workbench.forms.fields import DayField
from workbench.ui import formats
from workbench.ui.history.labels import FACTS
from workbench.ui.offers import offer

MAX_NOTICES = 5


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
    difference = (_("%s more") if rise > 0 else _("%s less")) % formats.money(abs(rise), policy)
    return [
        (_("Status"), agreement.get_status_display(), str(predicted.status.label), ""),
        (_("Monthly amount"), *(formats.money(amount, policy) for amount in amounts), difference),
        *(
            (
                FACTS[f"{kind}_due"].label,
                *(formats.day(due[kind], policy) if kind in due else _("None") for due in dues),
                "",
            )
            for kind in ReviewKind.values
            if any(kind in due for due in dues)
        ),
    ]
