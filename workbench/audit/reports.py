"""Ready reports. Each is a list of the rows that it counts, under a chart and a table of them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from math import isfinite
from statistics import median
from typing import Any

from django.contrib.postgres.aggregates import ArrayAgg
from django.db import models
from django.db.models import Case, Count, Min, OuterRef, Q, QuerySet, Subquery, Value, When
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName, DeliveryState
from deliveries.kinds import KIND_LABELS
from deliveries.ledger.models import Delivery
from reviews.agreements.models import Review
from reviews.casework import queries
from reviews.codes import ReviewKind, ReviewStage
from workbench.audit.journal import COLUMNS, RECORD, WHO, checked
from workbench.authority.access import AccessContext
from workbench.authority.models import Office
from workbench.journal.models import APPROVALS, Entry
from workbench.lazy import StrOrPromise
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs
from workbench.ui.history.entries import title
from workbench.ui.history.queries import visible_entries


@dataclass(frozen=True)
class Figures:
    """The chart and the table above a report's rows."""

    chart_title: StrOrPromise
    chart: Sequence[tuple[StrOrPromise, int]]
    table_title: StrOrPromise
    header: Sequence[StrOrPromise]
    table: Sequence[Sequence[Any]]  # A name and then numbers, the row that matters most first.


@dataclass(frozen=True)
class AuditReport:
    """A ready-made report. To add one, declare it here and list it in `REPORTS`."""

    slug: str
    title: StrOrPromise
    question: StrOrPromise
    empty: StrOrPromise
    rows: Callable[[AccessContext, Inputs], QuerySet[Any]]  # It starts from `visible_to`.
    figures: Callable[[QuerySet[Any], AccessContext], Figures]
    route: str
    columns: Sequence[Column]
    sort: str
    office: str  # The lookup from a row to its office.
    topics: str
    annotations: Callable[[], Mapping[str, Any]] = dict  # For its columns.


OFFICE = f"{queries.CASE}office"
MOST_CHARTED = 8


def _overdue_figures(reviews: QuerySet[Review], access: AccessContext) -> Figures:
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


OVERDUE_REVIEWS = AuditReport(
    slug="overdue",
    title=_("Overdue reviews by office"),
    question=_("Which offices are behind today, and by how long?"),
    empty=_("No review is overdue."),
    rows=lambda access, inputs: Review.visible_to(access).filter(queries.overdue(access.today)),
    figures=_overdue_figures,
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


BANDS = [_("Under 1 day"), _("1 to 3 days"), _("3 to 7 days"), _("7 to 14 days"), _("Longer")]
BAND_ENDS = [1, 3, 7, 14]
DAY = 86400.0


class Seconds(models.Func):
    """An instant as a number. Unlike instants, these can be subtracted when infinite."""

    template = "date_part('epoch', %(expressions)s)"
    output_field = models.FloatField()


def _approval_rows(access: AccessContext, inputs: Inputs) -> QuerySet[Entry]:
    """Return the entries of approvals, each with the days that it `waited`.

    Only the journal has the time of an approval. A review's `stage_at` is its last submission.
    """
    approvals = visible_entries(access).filter(
        inputs.period(access, "at", days=90), action__in=APPROVALS
    )
    submission = Review.objects.filter(pk=OuterRef("subject_id")).values("stage_at")
    submitted = approvals.annotate(submitted_at=Subquery(submission))
    return submitted.annotate(waited=(Seconds("at") - Seconds("submitted_at")) / DAY)


def _approval_figures(approvals: QuerySet[Entry], access: AccessContext) -> Figures:
    names = dict(Office.objects.values_list("pk", "label"))
    found = approvals.values_list("office").annotate(waits=ArrayAgg("waited"))
    table, bands = [], Counter[int]()
    for pk, every_wait in found:
        # A damaged entry may name no review, or no real time.
        if waits := [days for days in every_wait if days is not None and isfinite(days)]:
            bands.update(bisect_right(BAND_ENDS, days) for days in waits)
            middle, longest = (Decimal(f"{days:.1f}") for days in (median(waits), max(waits)))
            table.append((names.get(pk, ""), len(waits), middle, longest))
    return Figures(
        _("Approvals, by how long they waited"),
        [(label, bands[band]) for band, label in enumerate(BANDS)],
        _("By office, the slowest first"),
        [_("Office"), _("Approvals"), _("Median, in days"), _("Longest, in days")],
        sorted(table, key=lambda row: (-row[2], row[0])),
    )


APPROVAL_TIMES = AuditReport(
    slug="approvals",
    title=_("Time to approval"),
    question=_("How long did findings wait, from their last submission to their approval?"),
    empty=_("No review was approved in this period."),
    rows=_approval_rows,
    figures=_approval_figures,
    route="entry",
    columns=[
        RECORD,
        Column(_("Submitted"), "submitted_at", formats.instant, style="extra"),
        Column(_("Approved"), "at", formats.instant, sort="at"),
        Column(
            _("Days waited"), "waited", lambda days, policy: _("%.1f days") % days, style="number"
        ),
        WHO,
        Column(_("Office"), "office__label", style="extra"),
    ],
    sort="-at",
    office="office",
    topics="review",
    annotations=checked,
)


REINSTATEMENTS = ("agreement.reinstate", "agreement.reinstate_after_review")
# The actions in which a person overrules the rules, the record or the payer.
OVERRIDES = (
    *("agreement.correct_status", "agreement.correct_terms", "agreement.take_over"),
    *("review.reschedule_outside", "admission.close", "sweep.preview"),
)

# Every override gives a reason. Without one, an entry is a further step of the same correction,
# or a sweep that included nobody whom the rules hold back.
HAS_REASON = Q(detail__contains='"reason":')


def _override_rows(access: AccessContext, inputs: Inputs) -> QuerySet[Entry]:
    return visible_entries(access).filter(
        inputs.period(access, "at", days=365),
        Q(action__in=REINSTATEMENTS) | HAS_REASON,
        ~Q(action="sweep.preview") | Q(detail__contains='"included":['),
        action__in=[*REINSTATEMENTS, *OVERRIDES],
    )


def _override_figures(entries: QuerySet[Entry], access: AccessContext) -> Figures:
    kinds = entries.values_list("action").annotate(all=Count("pk")).order_by("-all", "action")
    people = entries.values_list("actor", "actor__name").annotate(
        overrides=Count("pk", filter=Q(action__in=OVERRIDES)),
        reinstatements=Count("pk", filter=Q(action__in=REINSTATEMENTS)),
        all=Count("pk"),
    )
    return Figures(
        _("By kind"),
        [(title(code), count) for code, count in kinds],
        _("By person"),
        [_("Person"), _("Overrides"), _("Reinstatements"), _("Total")],
        [row[1:] for row in people.order_by("-all", "actor__name")],
    )


OVERRIDES_REPORT = AuditReport(
    slug="overrides",
    title=_("Overrides and reinstatements"),
    question=_("Who corrected the record, went outside the rules or restarted a payment, and why?"),
    empty=_("There was no override or reinstatement in this period."),
    rows=_override_rows,
    figures=_override_figures,
    route="entry",
    columns=[*COLUMNS, Column(_("Office"), "office__label", style="extra")],
    sort="-at",
    office="office",
    topics="agreement review",
    annotations=checked,
)


class LaterOutcome(models.TextChoices):
    """What has since been learned of a delivery whose outcome was unknown."""

    UNKNOWN = "unknown", _("Still unknown")
    ARRIVED = "arrived", _("Arrived")
    LOST = "lost", _("Did not arrive")


LATER_OUTCOME = Case(
    When(current_finding__never_went=True, then=Value(LaterOutcome.LOST.value)),
    When(
        Q(current_finding__never_went=False) | Q(late_reply__state=DeliveryState.DELIVERED),
        then=Value(LaterOutcome.ARRIVED.value),
    ),
    When(late_reply__state=DeliveryState.REFUSED, then=Value(LaterOutcome.LOST.value)),
    default=Value(LaterOutcome.UNKNOWN.value),
)


def _unknown_rows(access: AccessContext, inputs: Inputs) -> QuerySet[Delivery]:
    unknown = Delivery.visible_to(access).filter(state=DeliveryState.UNKNOWN)
    return unknown.filter(inputs.period(access, "moved_at")).annotate(later=LATER_OUTCOME)


def _unknown_figures(rows: QuerySet[Any], access: AccessContext) -> Figures:
    by_channel: dict[str, Counter[str]] = {}
    for channel, later, count in rows.values_list("channel", "later").annotate(Count("pk")):
        by_channel.setdefault(channel, Counter())[later] = count
    totals = sum(by_channel.values(), Counter[str]())
    return Figures(
        _("What has been learned since"),
        [(later.label, totals[later]) for later in LaterOutcome],
        _("By channel"),
        [_("Channel"), *LaterOutcome.labels],
        [
            (ChannelName(channel).label, *(counts[later] for later in LaterOutcome))
            for channel, counts in sorted(by_channel.items())
        ],
    )


UNKNOWN_DELIVERIES = AuditReport(
    slug="unknown",
    title=_("Notices that may have been sent"),
    question=_(
        "Which notices were never confirmed as sent, and has anyone found out if they arrived?"
    ),
    empty=_("No notice was left in doubt."),
    rows=_unknown_rows,
    figures=_unknown_figures,
    route="delivery",
    columns=[
        Column(_("When"), "moved_at", formats.instant, sort="at"),
        Column(_("Reference"), "case__reference"),
        Column(_("Kind"), "kind", formats.choice(KIND_LABELS)),
        Column(_("Channel"), "channel", formats.choice(ChannelName), style="extra"),
        Column(
            _("Outcome"),
            "later",
            formats.choice(LaterOutcome),
            tones={"unknown": "warn", "arrived": "good", "lost": "bad"},
        ),
        Column(_("Office"), "case__office__label", style="extra"),
    ],
    sort="-at",
    office="case__office",
    topics="delivery",
)

REPORTS = {
    each.slug: each
    for each in (OVERDUE_REVIEWS, APPROVAL_TIMES, OVERRIDES_REPORT, UNKNOWN_DELIVERIES)
}
