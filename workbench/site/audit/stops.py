"""The stretches for which an agreement pays nothing, each with its decision and its notices."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, TypeVar

from django.utils.translation import gettext as _

from deliveries.attention.models import Row
from deliveries.kinds import KINDS
from reviews.agreements.models import Agreement, Interval, Terms
from reviews.chain.models import Review
from reviews.codes import Status
from reviews.payments.proration import in_force, last_day_of
from reviews.policy import reason_name
from reviews.sweep.models import Run
from workbench.authority.policy import Policy
from workbench.journal.models import Entry
from workbench.journal.queries import history
from workbench.pages import formats
from workbench.site.audit.telling import Told, notices_of, told_by

Dated = TypeVar("Dated", Interval, Terms)
WARNINGS_WITHIN = timedelta(days=180)


@dataclass
class Stop:
    label: str
    reason: str
    since: date
    until: date | None  # Its last day.
    decision: Entry | None
    kinds: tuple[str, ...]  # Of the notices that tell of it.
    review: Review | None = None  # Whose outcome it was.

    def touches(self, month: date) -> bool:
        return self.since <= last_day_of(month) and month <= (self.until or date.max)

    @cached_property
    def notices(self) -> list[Row]:
        return notices_of(self.decision, (*self.kinds, "corrected")) if self.decision else []

    @property
    def told(self) -> Told:
        return told_by(self.notices)

    @property
    def was_imported(self) -> bool:
        return self.decision is not None and self.decision.action == "agreement.import"

    @cached_property
    def sweep(self) -> Run | None:
        label, _dash, number = self.decision.run.partition("-") if self.decision else ("", "", "")
        return Run.objects.get(pk=number) if label == "sweep" else None

    @cached_property
    def warnings(self) -> list[Row]:
        """The reminders and warnings that came before the decision."""
        if self.decision is None:
            return []
        at, scheduled = self.decision.at, [code for code, k in KINDS.items() if k.is_scheduled]
        before = Row.objects.filter(
            case=self.decision.case_id,
            kind__in=scheduled,
            prepared_at__range=(at - WARNINGS_WITHIN, at),
        )
        return list(before.select_related("recipient").order_by("pk"))


def stops_of(agreement: Agreement, policy: Policy) -> list[Stop]:
    """Newest first, as the record now stands: one that was corrected away is not among them."""
    entries = list(history("agreement", agreement.pk).exclude(action="sweep.handoff"))
    reviews, stops = agreement.reviews.select_related("findings"), []
    for interval, since, until in _stretches(list(agreement.intervals.order_by("pk"))):
        if (status := interval.status) not in (Status.ACTIVE, Status.PENDING):
            reason = interval.reason and str(reason_name(interval.reason, policy))
            decision = _setting(entries, status=status, status_since=interval.starts_on)
            label, review = str(Status(status).label), reviews.filter(interval=interval).first()
            stops.append(Stop(label, reason, since, until, decision, (status,), review))
    for terms, since, until in _stretches(list(agreement.terms.order_by("pk"))):
        if not terms.monthly_amount:
            label = _("Monthly amount of %s") % formats.money(terms.monthly_amount, policy)
            decision = _setting(entries, effective_on=terms.starts_on) or entries[-1]
            kinds = ("amended", "continued_with_changes")
            stops.append(
                Stop(label, "", since, until, decision, kinds, reviews.filter(terms=terms).first())
            )
    if begins := agreement.per_diem_from:
        decision = _setting(entries, per_diem_from=begins)
        why = _("A per diem takes the place of the monthly payment")
        stops.append(Stop(_("Per diem"), why, begins, None, decision, ("per_diem",)))
    return sorted(stops, key=lambda stop: stop.since, reverse=True)


def _stretches(rows: list[Dated]) -> list[tuple[Dated, date, date | None]]:
    """Each row that is in force on some day, with the first and the last of its days."""
    dated = [(row.starts_on, row) for row in rows]
    starts: dict[Dated, date] = {}
    for day in sorted({row.starts_on for row in rows}):
        if row := in_force(dated, day):
            starts.setdefault(row, day)
    ends = [*(day - timedelta(days=1) for day in list(starts.values())[1:]), None]
    return list(zip(starts, starts.values(), ends, strict=True))


def _setting(newest_first: list[Entry], **values: Any) -> Entry | None:
    wanted = {name: str(value) for name, value in values.items()}.items()
    return next((e for e in newest_first if wanted <= e.facts.get("after", {}).items()), None)
