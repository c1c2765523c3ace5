from collections import Counter
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName, DeliveryState
from deliveries.kinds import KIND_LABELS
from deliveries.ledger.models import Delivery
from workbench.audit.reports.base import AuditReport, Figures
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs


class LaterOutcome(TextChoices):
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


def _rows(access: AccessContext, inputs: Inputs) -> QuerySet[Delivery]:
    unknown = Delivery.visible_to(access).filter(state=DeliveryState.UNKNOWN)
    return unknown.filter(inputs.period(access, "moved_at")).annotate(later=LATER_OUTCOME)


def _figures(rows: QuerySet[Any], access: AccessContext) -> Figures:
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


REPORT = AuditReport(
    slug="unknown",
    title=_("Unknown deliveries"),
    question=_("Which messages may or may not have arrived, and has anyone found out?"),
    empty=_("No delivery's outcome was unknown."),
    rows=_rows,
    figures=_figures,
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
