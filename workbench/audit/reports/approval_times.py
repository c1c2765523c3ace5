from bisect import bisect_right
from collections import Counter
from decimal import Decimal
from math import isfinite
from statistics import median

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import FloatField, Func, OuterRef, QuerySet, Subquery
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Review
from workbench.audit.journal.columns import RECORD, WHO, checked
from workbench.audit.reports.base import AuditReport, Figures
from workbench.authority.access import AccessContext
from workbench.authority.models import Office
from workbench.journal.models import APPROVALS, Entry
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs
from workbench.ui.history.queries import visible_entries

BANDS = [_("Under 1 day"), _("1 to 3 days"), _("3 to 7 days"), _("7 to 14 days"), _("Longer")]
BAND_ENDS = [1, 3, 7, 14]
DAY = 86400.0


class Seconds(Func):
    """An instant as a number. Unlike instants, these can be subtracted when infinite."""

    template = "date_part('epoch', %(expressions)s)"
    output_field = FloatField()


def _rows(access: AccessContext, inputs: Inputs) -> QuerySet[Entry]:
    """Return the entries of approvals, each with the days that it `waited`.

    Only the journal has the time of an approval. A review's `stage_at` is its last submission.
    """
    approvals = visible_entries(access).filter(
        inputs.period(access, "at", days=90), action__in=APPROVALS
    )
    submission = Review.objects.filter(pk=OuterRef("subject_id")).values("stage_at")
    submitted = approvals.annotate(submitted_at=Subquery(submission))
    return submitted.annotate(waited=(Seconds("at") - Seconds("submitted_at")) / DAY)


def _figures(approvals: QuerySet[Entry], access: AccessContext) -> Figures:
    names = dict(Office.objects.values_list("pk", "label"))
    found = approvals.values_list("office").annotate(waits=ArrayAgg("waited"))
    offices = [(names.get(pk, ""), known) for pk, waits in found if (known := _finite(waits))]
    bands = Counter(bisect_right(BAND_ENDS, days) for _name, waits in offices for days in waits)
    table = [
        (name, len(waits), _tenths(median(waits)), _tenths(max(waits))) for name, waits in offices
    ]
    return Figures(
        _("Approvals, by how long they waited"),
        [(label, bands[band]) for band, label in enumerate(BANDS)],
        _("By office, the slowest first"),
        [_("Office"), _("Approvals"), _("Median, in days"), _("Longest, in days")],
        sorted(table, key=lambda row: (-row[2], row[0])),
    )


def _finite(waits: list[float | None]) -> list[float]:
    """Return the finite waits. A damaged entry may name no review, or no real time."""
    return [days for days in waits if days is not None and isfinite(days)]


def _tenths(days: float) -> Decimal:
    return Decimal(f"{days:.1f}")


REPORT = AuditReport(
    slug="approvals",
    title=_("Time to approval"),
    question=_("How long did findings wait, from their last submission to their approval?"),
    empty=_("No review was approved in this period."),
    rows=_rows,
    figures=_figures,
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
