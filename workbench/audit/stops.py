"""The periods for which an agreement pays nothing, each with its decision and its notices."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from django.db.models import TextChoices
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import POSSIBLE_REPEAT, DeliveryState, FindingResult
from deliveries.kinds import KINDS
from deliveries.ledger.queries import RECEIPTED
from reviews.agreements.models import Agreement, Interval, Review, Terms
from reviews.agreements.notices.kinds import AMOUNT_KINDS
from reviews.agreements.policy import reason_name
from reviews.codes import Status
from reviews.payments.calculation.proration import in_force, last_day_of
from reviews.sweep.models import Run
from workbench.authority.policy import Policy
from workbench.journal.models import Entry
from workbench.ui import formats

DatedRow = TypeVar("DatedRow", Interval, Terms)
WARNINGS_WITHIN = timedelta(days=180)


class FamilyInformed(TextChoices):
    """Whether a family got a notice. With several copies, the first that applies to any wins."""

    YES = "yes", _("Yes, the family was told")
    NOT_YET = "not_yet", _("Not yet: the notice is on its way")
    UNKNOWN = "unknown", _("Not known: the notice may have been sent")
    NO = "no", _("No: the notice did not reach the family")
    NO_NOTICE = "no_notice", _("The workbench sent no notice")

    @property
    def tone(self) -> str:
        return {"yes": "good", "not_yet": "info", "no": "bad"}.get(self.value, "warn")


def notices_of(entry: Entry, kinds: Collection[str] | None = None) -> list[AnnotatedDelivery]:
    """Return the notices prepared in the entry's transaction and their reissues, oldest first."""
    found: dict[int | None, AnnotatedDelivery] = {}
    since = AnnotatedDelivery.objects.filter(case=entry.case_id, prepared_at__gte=entry.at)
    if kinds is not None:
        since = since.filter(kind__in=kinds)
    for row in since.exclude(recipient=None).select_related("recipient").order_by("pk"):
        if row.prepared_at == entry.at or row.predecessor_id in found:
            found[row.pk] = row
    return list(found.values())


def informed_by(copies: Sequence[AnnotatedDelivery]) -> FamilyInformed:
    found = set(map(_informed_by_one, copies))
    return next((each for each in FamilyInformed if each in found), FamilyInformed.NO_NOTICE)


def _informed_by_one(copy: AnnotatedDelivery) -> FamilyInformed:
    if copy.outcome in (FindingResult.ARRIVED, *RECEIPTED):
        return FamilyInformed.YES
    if copy.outcome in (DeliveryState.PREPARED, DeliveryState.SENDING):
        return FamilyInformed.NOT_YET
    if copy.outcome == POSSIBLE_REPEAT:  # The same notice may have gone before the restore.
        return FamilyInformed.UNKNOWN
    is_unknown = copy.outcome == DeliveryState.UNKNOWN and not copy.late_state
    return FamilyInformed.UNKNOWN if is_unknown else FamilyInformed.NO


@dataclass
class Stop:
    """A period in which an agreement pays nothing."""

    label: str
    reason: str
    since: date
    until: date | None  # Its last day.
    kinds: tuple[str, ...]  # The kinds of notice that announce it.
    decided: Entry | None = None  # The entry that first stopped the payments.
    corrected: Entry | None = None  # The correction that has since moved it or carried it on.
    review: Review | None = None  # The review whose outcome it was.
    first_recorded: str = ""  # What the decision itself said, if a correction has changed that.
    was_imported: bool = False  # Whether it began before the agreement was imported.

    def overlaps(self, month: date) -> bool:
        return self.since <= last_day_of(month) and month <= (self.until or date.max)

    def set_entries(self, own: Entry | None, first: Entry | None = None) -> None:
        """Note the entry that made its row and, if that was a correction, the one it corrected."""
        self.decided, self.corrected = (first, own) if first else (own, None)

    @cached_property
    def decisions(self) -> list[tuple[Entry, list[AnnotatedDelivery]]]:
        """Return the decision and then any correction, each with the notices that announced it."""
        entries = filter(None, (self.decided, self.corrected))
        return [(entry, notices_of(entry, (*self.kinds, "corrected"))) for entry in entries]

    @property
    def family_informed(self) -> FamilyInformed:
        """Return whether the family was told of the stop as it now stands."""
        _entry, notices = self.decisions[-1] if self.decisions else (None, [])
        return informed_by(notices)

    @cached_property
    def sweep(self) -> Run | None:
        label, _dash, number = self.decided.run.partition("-") if self.decided else ("", "", "")
        return Run.objects.get(pk=number) if label == "sweep" else None

    @cached_property
    def warnings(self) -> list[AnnotatedDelivery]:
        """Return the reminders and warnings that came before the decision."""
        if (first := self.decided) is None:
            return []
        at, scheduled = first.at, [code for code, k in KINDS.items() if k.is_scheduled]
        before = AnnotatedDelivery.objects.filter(
            case=first.case_id,
            kind__in=scheduled,
            prepared_at__range=(at - WARNINGS_WITHIN, at),
        )
        return list(before.select_related("recipient").order_by("pk"))


def stops_of(agreement: Agreement, newest_first: list[Entry], policy: Policy) -> list[Stop]:
    """Return the agreement's stops, newest first, without any that a correction removed."""
    entries = [each for each in newest_first if each.is_genuine and each.action != "sweep.handoff"]
    reviews, stops = agreement.reviews.select_related("findings"), []
    intervals = list(agreement.intervals.order_by("pk"))
    all_terms = list(agreement.terms.order_by("pk"))
    for interval, since, until in _periods(intervals):
        if (status := interval.status) not in (Status.ACTIVE, Status.PENDING):
            reason = interval.reason and str(reason_name(interval.reason, policy))
            stop = Stop(str(Status(status).label), reason, since, until, (status,))
            first = _original_of(interval, intervals, attrgetter("status"))
            stop.set_entries(*(_entry_for_status(row, entries) for row in (interval, first) if row))
            stop.review = reviews.filter(interval=first or interval).first()
            if first and (first.reason, first.starts_on) != (interval.reason, since):
                was = reason_name(first.reason, policy) if first.reason else gettext("None given")
                words = {"day": formats.day(first.starts_on, policy), "reason": was}
                sentence = gettext(
                    "It was first recorded from %(day)s, with this reason: %(reason)s."
                )
                stop.first_recorded = sentence % words
            stops.append(stop)
    for terms, since, until in _periods(all_terms):
        if not terms.monthly_amount:
            label = gettext("Monthly amount of %s") % formats.money(terms.monthly_amount, policy)
            stop = Stop(label, "", since, until, tuple(AMOUNT_KINDS))
            earlier = _original_of(terms, all_terms, attrgetter("monthly_amount"))
            stop.set_entries(*(_entry_for_terms(row, entries) for row in (terms, earlier) if row))
            stop.review = reviews.filter(terms=earlier or terms).first()
            stops.append(stop)
    if begins := agreement.per_diem_from:
        decision = _entry_that_set(entries, per_diem_from=begins)
        why = gettext("A per diem takes the place of the monthly payment")
        stops.append(Stop(gettext("Per diem"), why, begins, None, ("per_diem",), decision))
    for stop in stops:
        if stop.decided and stop.decided.action == "agreement.import":
            stop.was_imported = stop.since <= (agreement.imported_on or date.min)
    return sorted(stops, key=lambda stop: stop.since, reverse=True)


def _periods(rows: list[DatedRow]) -> list[tuple[DatedRow, date, date | None]]:
    """Return each row that is in force on some day, with its first and last days."""
    dated = [(row.starts_on, row) for row in rows]
    starts: dict[DatedRow, date] = {}
    for day in sorted({row.starts_on for row in rows}):
        if row := in_force(dated, day):
            starts.setdefault(row, day)
    ends = [*(day - timedelta(days=1) for day in list(starts.values())[1:]), None]
    return list(zip(starts, starts.values(), ends, strict=True))


def _original_of(
    row: DatedRow, rows: list[DatedRow], value_of: Callable[[DatedRow], object]
) -> DatedRow | None:
    """Return the row that this correction restates, if it is one and does.

    A correction replaces the newest row, and may carry on the one before that.
    """
    last_two = [each for each in rows[: rows.index(row)] if not each.is_correction][-2:]
    alike = [each for each in last_two if value_of(each) == value_of(row)]
    return alike[-1] if alike and row.is_correction else None


def _entry_for_status(row: Interval, newest_first: list[Entry]) -> Entry | None:
    own = [e for e in newest_first if (e.action == "agreement.correct_status") == row.is_correction]
    found = _entry_that_set(own, status=row.status, status_since=row.starts_on)
    if found and row.is_correction:  # Only the last entry of a correction gives its reason.
        return next((e for e in reversed(own) if e.pk >= found.pk and "reason" in e.facts), found)
    return found


def _entry_for_terms(row: Terms, newest_first: list[Entry]) -> Entry | None:
    """Return the entry that set these terms. For the first terms it is the agreement's first."""
    if not row.is_correction:
        amendments = [each for each in newest_first if each.action == "agreement.amend"]
        return _entry_that_set(amendments, effective_on=row.starts_on) or next(
            reversed(newest_first), None
        )
    corrections = (each for each in newest_first if each.action == "agreement.correct_terms")
    day = str(row.starts_on)
    return next((e for e in corrections if day in dict(e.facts["after"]["stored"]["terms"])), None)


def _entry_that_set(newest_first: list[Entry], **values: Any) -> Entry | None:
    wanted = {name: str(value) for name, value in values.items()}.items()
    return next((e for e in newest_first if wanted <= e.facts.get("after", {}).items()), None)
