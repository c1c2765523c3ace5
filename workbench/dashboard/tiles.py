"""The counts on the home page. To add one, yield a `Tile` from the function for its role."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from deliveries.attention import queries
from deliveries.attention.queries import attention_filters
from deliveries.ledger.models import Delivery
from deliveries.legacy_commands.models import OlderCommand
from deliveries.legacy_commands.queries import TO_CHECK
from deliveries.letters.queries import letters_to_print
from deliveries.messages import queries as messages
from deliveries.messages.models import Message
from deliveries.payer import queries as commands
from deliveries.payer.codes import UNRESOLVED
from deliveries.payer.models import Admission
from reviews.agreements.models import Agreement, Review
from reviews.casework import queries as casework
from reviews.codes import Status
from reviews.payments import blockers
from reviews.payments import queries as payments
from reviews.payments.codes import AdjustmentProgress, AdjustmentStage, BatchState
from reviews.payments.models import Adjustment, Batch, Payment
from workbench.authority import shapes
from workbench.authority.access import AccessContext
from workbench.authority.roles import CASE_OWNERS, Role
from workbench.lazy import StrOrPromise
from workbench.ui import counts


class Tile(NamedTuple):
    """A count that links to the list, and the tab of it, that holds the same rows."""

    label: StrOrPromise
    route: str
    tab: str
    rows: counts.Counted
    tone: str = ""  # Its color when the count is not zero.
    always: bool = False  # Whether it is shown when the count is zero.

    @property
    def url(self) -> str:
        return reverse(self.route) + (self.tab and f"?tab={self.tab}")


def counted_tiles(access: AccessContext) -> list[tuple[Tile, str]]:
    """Return the tiles to show, each with its count."""
    if not (tiles := _tiles_without_rows(shapes.Shape.of(access))):
        return []
    (sizes,) = _sizes(access).values()
    counted = zip(tiles, counts.shown(sizes), strict=True)
    return [(tile, count) for tile, count in counted if tile.always or count != "0"]


# Building a dozen lists' querysets takes longer than the rest of the page, so it is done once.
@partial(shapes.statement, plan_by_ids=True)
def _sizes(access: AccessContext) -> QuerySet[Any, Any]:
    return counts.sizes(tile.rows for tile in _tiles(access))


@lru_cache
def _tiles_without_rows(shape: Any) -> list[Tile]:
    return [tile._replace(rows=[]) for tile in _tiles(shape)]


def _tiles(access: AccessContext) -> Iterator[Tile]:
    if access.holds(Role.CASEWORKER, Role.SUPERVISOR, Role.AUDITOR):
        yield from _casework(access)
    if access.holds(Role.SUPERVISOR):
        yield from _supervision(access)
    if access.holds(Role.FINANCE):
        yield from _finance(access)


def _casework(access: AccessContext) -> Iterator[Tile]:
    reviews = Review.visible_to(access).filter
    if access.holds(Role.SUPERVISOR):
        awaiting = reviews(casework.awaiting_approval(access))
        yield Tile(_("Awaiting approval"), "queue", "approval", awaiting, always=True)
    if access.holds(Role.CASEWORKER):
        yield Tile(_("My reviews"), "queue", "mine", reviews(casework.mine(access)), always=True)
    overdue = reviews(casework.overdue(access.today))
    yield Tile(
        _("Overdue reviews in your offices"), "queue", "overdue", overdue, "bad", always=True
    )
    stuck = [Delivery.visible_to(access).filter(each) for each in attention_filters(access.now)]
    if access.holds(*CASE_OWNERS):
        due_soon = reviews(casework.due_soon(access))
        yield Tile(_("Reviews due soon"), "queue", "soon", due_soon, always=True)
        yield Tile(_("Letters to print"), "letters", "", letters_to_print(access))
    yield Tile(_("Notices that need attention"), "deliveries", "attention", stuck, "warn")


def _supervision(access: AccessContext) -> Iterator[Tile]:
    reviews, agreements = Review.visible_to(access).filter, Agreement.visible_to(access).filter
    if casework.levels_below(access):
        passed_up = reviews(casework.passed_up(access))
        yield Tile(_("Passed up to you"), "queue", "passed_up", passed_up, "warn")
    yield Tile(
        _("Reviews with no caseworker"), "queue", "unassigned", reviews(casework.UNASSIGNED), "warn"
    )
    yield Tile(
        _("Agreements to reinstate"),
        "agreements",
        "reinstate",
        agreements(is_reviewed=True),
        "warn",
    )
    yield Tile(
        _("Applications to decide"), "agreements", "pending", agreements(status=Status.PENDING)
    )
    yield Tile(
        _("Notices that may be repeats"), "repeats", "", queries.held_as_repeats(access), "warn"
    )
    written = Message.visible_to(access).filter(messages.awaiting(access))
    yield Tile(_("Messages to approve"), "messages", "approval", written)
    unpaid = agreements(payments.closed_to_finance())
    yield Tile(
        _("Restricted cases that finance cannot pay"),
        "payments_held_up",
        "restricted",
        unpaid,
        "bad",
    )


def _finance(access: AccessContext) -> Iterator[Tile]:
    yield Tile(
        _("Payments ready to release"), "payments", "due", payments.ready(access), always=True
    )
    blocked = Payment.visible_to(access).filter(blockers.BLOCKED, blockers.in_ended_month(access))
    yield Tile(_("Blocked payments"), "payments", "blocked", blocked, "bad", always=True)
    with_bank = Batch.visible_to(access).filter(state=BatchState.RELEASED)
    yield Tile(_("Batches with the bank"), "batches", "released", with_bank, always=True)

    adjustments = Adjustment.visible_to(access).filter
    to_resolve = adjustments(stage=AdjustmentStage.OPEN)
    yield Tile(_("Adjustments to resolve"), "adjustments", "", to_resolve, "warn", always=True)
    to_approve = adjustments(stage=AdjustmentStage.PROPOSED).exclude(proposed_by=access.person)
    yield Tile(_("Adjustments to approve"), "adjustments", "approval", to_approve, "warn")
    to_confirm = adjustments(status=AdjustmentProgress.TO_CONFIRM)
    yield Tile(_("Recoveries to confirm"), "adjustments", "confirm", to_confirm, "warn")
    to_collect = adjustments(status=AdjustmentProgress.TO_COLLECT)
    yield Tile(_("Recoveries to collect"), "adjustments", "collect", to_collect)
    stuck = Agreement.visible_to(access).filter(payments.HAS_STUCK_MONTHS)
    yield Tile(_("Agreements with months to recalculate"), "payments_held_up", "", stuck, "bad")

    admissions = Admission.visible_to(access).filter
    with_payer, delayed = admissions(stage__in=UNRESOLVED), admissions(commands.delayed())
    yield Tile(_("Transfers on their way to the payer"), "commands", "unresolved", with_payer)
    yield Tile(_("Transfers delayed by the payer"), "commands", "delayed", delayed, "bad")
    yield Tile(_("Blocked transfers"), "commands", "blocked", commands.blockers(access), "bad")
    receipts = OlderCommand.readable_by(access).filter(TO_CHECK)
    yield Tile(_("Old system receipts to check"), "older_commands", "receipts", receipts, "bad")
