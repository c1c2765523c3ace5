"""The kinds of record that the box in the shell searches, and how each is shown."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from deliveries.ledger import views as ledger
from deliveries.ledger.models import Delivery
from deliveries.recipients import views as recipients
from deliveries.recipients.models import Recipient
from reviews.agreements import views as agreements
from reviews.agreements.models import Agreement
from workbench.authority.standing import Standing
from workbench.pages.columns import Column


class Kind(NamedTuple):
    title: StrOrPromise
    more: StrOrPromise
    list_route: str  # Its list takes the same `?q=`, and finds the same rows.
    route: str
    visible: Callable[[Standing], QuerySet[Any]]
    search: Sequence[str]
    columns: Sequence[Column]


def _recipients(standing: Standing) -> QuerySet[Any]:
    called = Coalesce(NullIf("name", Value("")), Value(gettext("Unnamed caregiver")))
    return Recipient.visible_to(standing).annotate(called=called)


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
            *_chosen(agreements.COLUMNS, "case__office__name"),
        ],
    ),
    Kind(
        _("Recipients"),
        _("All matching recipients"),
        "recipients",
        "recipient",
        _recipients,
        ["search"],
        _chosen(recipients.COLUMNS, "called", "address", "payee_id", "office__name"),
    ),
    Kind(
        _("Deliveries"),
        _("All matching deliveries"),
        "deliveries",
        "delivery",
        Delivery.visible_to,
        ["case__search", "recipient__search"],
        [
            Column(_("Reference"), "case__reference"),
            *_chosen(ledger.WHAT, "kind", "state"),
            *_chosen(ledger.WHERE, "recipient__name"),
            ledger.PREPARED,
        ],
    ),
]
