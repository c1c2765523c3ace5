"""The kinds of record that the box in the shell searches, and how each is shown."""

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


class Kind(NamedTuple):
    title: StrOrPromise
    more: StrOrPromise
    list_route: str  # Its list takes the same `?q=`, and finds the same rows.
    route: str
    visible: Callable[[AccessContext], QuerySet[Any]]
    search: Sequence[Sought]
    columns: Sequence[Column]


def _staff(access: AccessContext) -> QuerySet[Any]:
    """Others see only their own account, which they are not looking for."""
    return people.rows(access) if sees_staff(access) else Person.objects.none()


def _chosen(columns: Sequence[Column], *lookups: str) -> list[Column]:
    return [column for column in columns if column.lookup in lookups]


KINDS = [
    Kind(
        _("Agreements"),
        _("All matching agreements"),
        "agreements",
        "case",
        Agreement.visible_to,
        ["case__search", "caregiver__search"],
        [
            *_chosen(agreements.COLUMNS, "case__reference", "case__subject", "status"),
            Column(_("Caregiver"), "caregiver__name", style="extra"),
            *_chosen(agreements.COLUMNS, "case__office__label"),
        ],
    ),
    Kind(
        _("Recipients"),
        _("All matching recipients"),
        "recipients",
        "recipient",
        recipients.rows,
        ["search"],
        _chosen(recipients.COLUMNS, "called", "address", "payee_id", "office__label"),
    ),
    Kind(
        _("Deliveries"),
        _("All matching deliveries"),
        "deliveries",
        "delivery",
        ledger.rows,
        SEARCH_FIELDS,
        [
            Column(_("Reference"), "case__reference"),
            *_chosen(ledger.WHAT, "kind", "outcome_now"),
            ledger.RECIPIENT,
            ledger.PREPARED,
        ],
    ),
    Kind(
        _("People"),
        _("All matching people"),
        "people",
        "person",
        _staff,
        ["search"],
        people.COLUMNS,
    ),
]
