from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from workbench.audit.journal.columns import COLUMNS, checked
from workbench.audit.reports.base import AuditReport, Figures
from workbench.authority.access import AccessContext
from workbench.journal.models import Entry
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs
from workbench.ui.history.entries import title
from workbench.ui.history.queries import visible_entries

REINSTATEMENTS = ("agreement.reinstate", "agreement.reinstate_after_review")
# The actions in which a person overrules the rules, the record or the payer.
OVERRIDES = (
    *("agreement.correct_status", "agreement.correct_terms", "agreement.take_over"),
    *("review.reschedule_outside", "admission.close", "sweep.preview"),
)
# Every override gives a reason. Without one, an entry is a further step of the same correction,
# or a sweep that included nobody whom the rules hold back.
HAS_REASON = Q(detail__contains='"reason":')


def _rows(access: AccessContext, inputs: Inputs) -> QuerySet[Entry]:
    return visible_entries(access).filter(
        inputs.period(access, "at", days=365),
        Q(action__in=REINSTATEMENTS) | HAS_REASON,
        ~Q(action="sweep.preview") | Q(detail__contains='"included":['),
        action__in=[*REINSTATEMENTS, *OVERRIDES],
    )


def _figures(entries: QuerySet[Entry], access: AccessContext) -> Figures:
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


REPORT = AuditReport(
    slug="overrides",
    title=_("Overrides and reinstatements"),
    question=_("Who corrected the record, went outside the rules or restarted a payment, and why?"),
    empty=_("There was no override or reinstatement in this period."),
    rows=_rows,
    figures=_figures,
    route="entry",
    columns=[*COLUMNS, Column(_("Office"), "office__label", style="extra")],
    sort="-at",
    office="office",
    topics="agreement review",
    annotations=checked,
)
