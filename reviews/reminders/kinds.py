"""The kinds of scheduled notice. Their default wording is in notices.toml."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import closed
from deliveries.attention.queries import day_has_passed
from deliveries.codes import Obstacle
from deliveries.kinds import WORDING_FILES, declare
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import NOT_SENT, found
from deliveries.messages.queries import add_notes
from deliveries.notices import Fact, Notice, misstates
from reviews.agreements.models import Agreement, Review
from reviews.agreements.notices.kinds import ABOUT
from reviews.agreements.notices.wording import OFFICES_ABOVE, notice_about
from reviews.casework import queries as casework
from reviews.codes import LIVE, ReviewKind
from reviews.reminders.policy import Reminders
from reviews.sweep.models import WARNINGS, Hold, Leg
from reviews.sweep.policy import Sweep
from reviews.sweep.rules import SweepRules, notices_of_review, notices_of_suspension
from workbench.authority.access import AccessContext
from workbench.lazy import StrOrPromise


class NeededNotice(NamedTuple):
    agreement: Agreement
    topic: str  # What it is about, as `notices_of_review` or `notices_of_suspension` finds it.
    deadline: date  # The day by which the reader is told to act.
    facts: dict[str, Fact]
    fell_due: date | None = None  # None for a warning, which is due when it is first owed.


class ScheduledNotice:
    """A kind of scheduled notice. One rule decides whether to prepare it and to send it."""

    code: ClassVar[str]
    label: ClassVar[StrOrPromise]
    placeholders: ClassVar[tuple[str, ...]]  # Besides those that every notice of an agreement has.
    path: ClassVar[str]  # The lookup from the rows that it is about to their agreement.
    # The earlier notices that make another unnecessary. A warning that was dropped as moot does
    # not count, since the sweep waits for one. One that was reissued is judged by its successor.
    sufficient: ClassVar[Q] = Q(successor=None) & ~Q(obstacle=Obstacle.MOOT)

    def relevant(self, access: AccessContext) -> QuerySet[Any]:
        """Return the reviews or agreements that call for this notice today."""
        raise NotImplementedError

    def issued(self) -> QuerySet[Delivery]:
        """Return a subquery for this kind's notices about the outer query's row."""
        return notices_of_review(self.code)

    def describe(self, row: Any, access: AccessContext) -> NeededNotice:
        """Return the notice that one row of `relevant` needs."""
        raise NotImplementedError

    def owed(self, access: AccessContext) -> QuerySet[Any]:
        """Return the rows of `relevant` that have not had their notice."""
        # An unsent notice cannot be reissued after its deadline, so once closed it is owed again.
        expired = (
            Q(closed(), day_has_passed(access.today))
            & (Q(state__in=NOT_SENT) | found(arrived=False))
            & ~Q(obstacle__in=[Obstacle.BY_HAND, Obstacle.ARRIVED])
        )
        return self.relevant(access).filter(
            ~Exists(self.issued().filter(self.sufficient & ~expired))
        )

    def read(
        self, rows: QuerySet[Any], ids: Sequence[int], access: AccessContext
    ) -> list[NeededNotice]:
        """Return the notice for each of these rows that belongs to one of these agreements."""
        related = (f"{self.path}{name}" for name in (*Agreement.loaded_with, OFFICES_ABOVE))
        rows = rows.filter(Q((f"{self.path}pk__in", ids))).select_related(*related)
        return [self.describe(row, access) for row in rows.order_by("pk")]

    def recheck(self, rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
        """Return an obstacle for each notice that is not needed, is too late, or is out of date."""
        needed = self._needed(rows, access)
        obstacles: dict[int, str] = {}
        for row in rows:
            topic, _space, deadline = row.about.rpartition(" ")
            each = needed.get((topic, row.recipient_id))
            if not each or deadline < access.today.isoformat():
                obstacles[row.pk] = Obstacle.MOOT
            elif _names_former_office(row, each.agreement, access):
                obstacles[row.pk] = Obstacle.OUTDATED
        return obstacles

    def reword(self, rows: Sequence[Delivery], access: AccessContext) -> dict[int, Notice]:
        """Return, by id, each notice of a transferred case, written again with its deadline."""
        needed, reworded = self._needed(rows, access), {}
        for row in rows:
            topic, _space, deadline = row.about.rpartition(" ")
            each = needed.get((topic, row.recipient_id))
            if each and _names_former_office(row, each.agreement, access):
                facts = each.facts | {"effective_on": date.fromisoformat(deadline)}
                reworded[row.pk] = notice_about(each.agreement, self.code, access.policy, **facts)
        return reworded

    def _needed(
        self, rows: Sequence[Delivery], access: AccessContext
    ) -> dict[tuple[str, int | None], NeededNotice]:
        """Return the notices that these rows' agreements need today, by topic and recipient."""
        ids = [row.case_id for row in rows if row.case_id]
        notices = self.read(self.relevant(access), ids, access)
        return {(each.topic, each.agreement.caregiver_id): each for each in notices}


class RenewalReminder(ScheduledNotice):
    code = "renewal_reminder"
    label = _("Renewal reminder")
    placeholders = ("due_on",)
    path = "agreement__"
    sufficient = Q()

    def relevant(self, access: AccessContext) -> QuerySet[Review]:
        ahead = _reminder_period(access)
        ending = SweepRules(access.policy, access.today).candidate(Leg.HANDOFF)
        return Review.objects.filter(
            casework.OPEN & ~casework.SUBMITTED,
            # A reminder that fell due before the import was the previous system's to send.
            Q(agreement__imported_on=None) | Q(due_on__gte=F("agreement__imported_on") + ahead),
            ~Exists(Agreement.objects.filter(ending, pk=OuterRef("agreement"))),
            kind=ReviewKind.RENEWAL,
            due_on__range=(access.today, access.today + ahead),
            agreement__status__in=LIVE,
        )

    def describe(self, review: Review, access: AccessContext) -> NeededNotice:
        due_on, topic = review.due_on, f"review {review.pk}"
        return NeededNotice(
            review.agreement, topic, due_on, {"due_on": due_on}, due_on - _reminder_period(access)
        )


class SuspensionWarning(ScheduledNotice):
    code = WARNINGS[Leg.SUSPEND]
    label = _("Warning of suspension")
    placeholders = ("due_on", "effective_on")
    path = "agreement__"

    def relevant(self, access: AccessContext) -> QuerySet[Review]:
        rules = _rules_after_warning(access)
        at_risk = _at_risk(rules, Leg.SUSPEND).filter(pk=OuterRef("agreement"))
        # If both reviews are overdue, the warning names the older one.
        return Review.objects.filter(
            Exists(
                at_risk.alias(first=rules.overdue_review_id(Leg.SUSPEND)).filter(
                    first=OuterRef("pk")
                )
            ),
            rules.overdue,
        )

    def describe(self, review: Review, access: AccessContext) -> NeededNotice:
        day = _rules_after_warning(access).day
        facts: dict[str, Fact] = {"due_on": review.due_on, "effective_on": day}
        return NeededNotice(review.agreement, f"review {review.pk}", day, facts)


class LapseWarning(ScheduledNotice):
    code = WARNINGS[Leg.TERMINATE]
    label = _("Warning that the agreement will end")
    placeholders = ("suspended_on", "effective_on")
    path = ""

    def relevant(self, access: AccessContext) -> QuerySet[Agreement]:
        return _at_risk(_rules_after_warning(access), Leg.TERMINATE)

    def issued(self) -> QuerySet[Delivery]:
        return notices_of_suspension(self.code)

    def describe(self, agreement: Agreement, access: AccessContext) -> NeededNotice:
        day, since = _rules_after_warning(access).day, agreement.status_since
        facts: dict[str, Fact] = {"suspended_on": since, "effective_on": day}
        return NeededNotice(agreement, f"suspension {agreement.pk} {since}", day, facts)


def _names_former_office(row: Delivery, agreement: Agreement, access: AccessContext) -> bool:
    """Return whether the case was transferred since. An office's new name stops no notice."""
    facts = {"office": agreement.case.office.name}
    text = f"{row.subject}\n{row.body}"
    transfers = agreement.case.deliveries.filter(kind="transferred")
    return misstates(text, row.kind, row.language, facts, access.policy) and transfers.exists()


def _reminder_period(access: AccessContext) -> timedelta:
    return timedelta(days=access.policy[Reminders].renewal_days)


def _rules_after_warning(access: AccessContext) -> SweepRules:
    """Return the sweep's rules as of the first day that it may act on a warning sent today."""
    wait = timedelta(days=access.policy[Sweep].warning_days)
    return SweepRules(access.policy, access.today + wait)


def _at_risk(rules: SweepRules, leg: Leg) -> QuerySet[Agreement]:
    """Return the candidates that only the lack of a warning would hold back."""
    others = (~rule for hold, rule in rules.holds(leg).items() if hold != Hold.UNWARNED)
    return Agreement.objects.filter(rules.candidate(leg), *others)


SCHEDULED_NOTICES = (RenewalReminder(), SuspensionWarning(), LapseWarning())

WORDING_FILES.append(Path(__file__).with_name("notices.toml"))
for kind in SCHEDULED_NOTICES:
    declare(
        kind.code,
        kind.label,
        *ABOUT,
        *kind.placeholders,
        recheck=kind.recheck,
        reword=kind.reword,
        add_notes=add_notes,
        is_scheduled=True,
    )
