"""One search across agreements, recipients, deliveries and staff."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.db.models.lookups import Exact
from django.db.models.query import EmptyQuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from deliveries import views as ledger
from deliveries.contacts import views as recipients
from deliveries.ledger.queries import SEARCH_FIELDS
from reviews.agreements import views as agreements
from reviews.agreements.models import Agreement
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Person
from workbench.database.search import Search, Sought
from workbench.lazy import StrOrPromise
from workbench.people import listing as people
from workbench.people.queries import sees_staff
from workbench.tables.identifiers import IdentifierKey, identifier_key
from workbench.ui.columns import Column, draw_rows
from workbench.ui.requests import Request

MOST_SHOWN = 8
MOST_CHARACTERS = 200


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
        _("Notices"),
        _("All matching notices"),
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


def search(request: Request) -> HttpResponse:
    access = request.access
    text = request.GET.get("q", "").replace("\0", "").strip()[:MOST_CHARACTERS]
    if not text:
        return render(request, "dashboard/search.html")
    # An earlier version may have stored one reference in several spellings. Those are listed.
    cases = Case.visible_to(access).filter(Exact(IdentifierKey("reference"), identifier_key(text)))
    if len(named := cases.values_list("pk")) == 1:
        return redirect("case", *named[0])
    sought, results = Search(text), []
    for section in SECTIONS:
        if isinstance(visible := section.visible(access), EmptyQuerySet):
            continue
        newest = visible.filter(sought.rows(visible.model, section.search)).order_by("-pk")
        lookups = [column.lookup for column in section.columns]
        if found := list(newest.values_list("pk", *lookups)[: MOST_SHOWN + 1]):
            rows = draw_rows(
                found[:MOST_SHOWN], section.columns, section.route, access, ticks=False
            )
            results.append((section, rows, len(found) > MOST_SHOWN))
    context = {"sought": text, "query": urlencode({"q": text}), "results": results}
    return render(request, "dashboard/search.html", context)
