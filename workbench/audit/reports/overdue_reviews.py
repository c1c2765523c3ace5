from datetime import timedelta

from django.db.models import Count, Min, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Review
from reviews.casework import queries
from reviews.codes import ReviewKind, ReviewStage
from workbench.audit.reports.base import AuditReport, Figures
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs

OFFICE = f"{queries.CASE}office"
MOST_CHARTED = 8


def _rows(access: AccessContext, inputs: Inputs) -> QuerySet[Review]:
    return Review.visible_to(access).filter(queries.overdue(access.today))


def _figures(reviews: QuerySet[Review], access: AccessContext) -> Figures:
    today = access.today
    over = [Count("pk", filter=Q(due_on__lt=today - timedelta(days))) for days in (30, 90)]
    offices = reviews.values_list(OFFICE, f"{OFFICE}__label").annotate(
        overdue=Count("pk"), over_30=over[0], over_90=over[1], oldest=Min("due_on")
    )
    table = [
        (*counts, (today - oldest).days)
        for _pk, *counts, oldest in offices.order_by("-overdue", f"{OFFICE}__label")
    ]
    return Figures(
        _("The offices with the most overdue reviews"),
        [(name, overdue) for name, overdue, *_others in table[:MOST_CHARTED]],
        _("By office"),
        [_("Office"), _("Overdue"), _("Over 30 days"), _("Over 90 days"), _("Longest, in days")],
        table,
    )


REPORT = AuditReport(
    slug="overdue",
    title=_("Overdue reviews by office"),
    question=_("Which offices are behind today, and by how long?"),
    empty=_("No review is overdue."),
    rows=_rows,
    figures=_figures,
    route="review",
    columns=[
        Column(_("Reference"), f"{queries.CASE}reference"),
        Column(_("Kind"), "kind", formats.choice(ReviewKind)),
        Column(_("Due"), "due_on", formats.day, sort="due"),
        Column(_("Stage"), "stage", formats.choice(ReviewStage), tones=Review.TONES),
        Column(_("Caseworker"), f"{queries.CASE}owner__name", style="extra"),
        Column(_("Office"), f"{OFFICE}__label"),
    ],
    sort="due",
    office=OFFICE,
    topics="review",
)
