"""The kinds of record that the search box finds, and how each is shown."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from deliveries import views as ledger
from deliveries.contacts import views as recipients
from deliveries.ledger.search import SEARCH_FIELDS
from reviews.agreements import views as agreements
from reviews.agreements.models import Agreement
from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.database.search import Sought
from workbench.lazy import StrOrPromise
from workbench.people import listing as people
from workbench.people.queries import sees_staff
from workbench.ui.columns import Column


class SearchSection(NamedTuple):
    title: StrOrPromise
    more_label: StrOrPromise
    list_route: str  # Its list takes the same `?q=`, and finds the same rows.
    route: str  # The URL name of a row's page.
    visible: Callable[[AccessContext], QuerySet[Any]]
    search: Sequence[Sought]
    columns: Sequence[Column]


def _staff(access: AccessContext) -> QuerySet[Any]:
    """Return the staff, or nobody to someone who may see only their own account."""
    return people.rows(access) if sees_staff(access) else Person.objects.none()


def _pick(columns: Sequence[Column], *lookups: str) -> list[Column]:
    return [column for column in columns if column.lookup in lookups]


SECTIONS = [
    SearchSection(
        _("Agreements"),
        _("All matching agreements"),
        "agreements",
        "case",
        Agreement.visible_to,
        ["case__search", "caregiver__search"],
        [
            *_pick(agreements.COLUMNS, "case__reference", "case__subject", "status"),
            Column(_("Caregiver"), "caregiver__name", style="extra"),
            *_pick(agreements.COLUMNS, "case__office__label"),
        ],
    ),
    SearchSection(
        _("Recipients"),
        _("All matching recipients"),
        "recipients",
        "recipient",
        recipients.rows,
        ["search"],
        _pick(recipients.COLUMNS, "called", "address", "payee_id", "office__label"),
    ),
    SearchSection(
        _("Deliveries"),
        _("All matching deliveries"),
        "deliveries",
        "delivery",
        ledger.rows,
        SEARCH_FIELDS,
        [
            Column(_("Reference"), "case__reference"),
            *_pick(ledger.MAIN_COLUMNS, "kind", "outcome_now"),
            ledger.RECIPIENT,
            ledger.PREPARED,
        ],
    ),
    SearchSection(
        _("People"),
        _("All matching people"),
        "people",
        "person",
        _staff,
        ["search"],
        people.COLUMNS,
    ),
]
