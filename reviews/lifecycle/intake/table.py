"""The columns of an agreements file, which imports and exports share."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Case, FilteredRelation, OuterRef, Q, QuerySet, When

from reviews.agreements.models import Agreement
from reviews.codes import ReviewKind, ReviewState
from workbench.authority.models import CaseGrant
from workbench.authority.policy import Policy
from workbench.tables import Column, ColumnKind
from workbench.ui.formats import plain_money

# Each column, with the lookup that gives its value.
LAYOUT = {
    Column("reference", required=True, max_length=60): "case__reference",
    Column("subject", required=True): "case__subject",
    Column("programme", ColumnKind.CODE, required=True): "programme",
    Column("office", required=True): "case__office__code",
    Column("caseworker", ColumnKind.CODE, required=True): "case__owner__username",
    Column("status", ColumnKind.CODE, required=True): "status",
    Column("status_since", ColumnKind.DATE): "status_since",
    Column("status_reason", ColumnKind.CODE): "status_reason",
    Column("start_date", ColumnKind.DATE, required=True): "start_date",
    Column("monthly_amount", ColumnKind.MONEY, required=True): "monthly_amount",
    Column("paper_due", ColumnKind.DATE): "paper__due_on",
    Column("renewal_due", ColumnKind.DATE): "renewal__due_on",
    Column("per_diem_from", ColumnKind.DATE): "per_diem_from",
    Column("recipient"): "caregiver__name",
    Column("payee_id", max_length=60): "caregiver__payee_id",
    Column("channel", ColumnKind.CODE): "caregiver__channel",
    Column("address", max_length=254): "caregiver__address",
    Column("postal_address", max_length=500, multiline=True): "caregiver__postal_address",
    Column("consent", ColumnKind.YES_NO): "caregiver__consent",
    Column("language", ColumnKind.CODE): "caregiver__language",
    Column("restricted_to", ColumnKind.CODE, max_length=5000): "let_in",
}
NAMES = [column.name for column in LAYOUT]
AMOUNT_INDEX = NAMES.index("monthly_amount")
LET_IN_INDEX = NAMES.index("restricted_to")
# This marks a restricted case with nobody let in, since a blank would import as unrestricted.
NOBODY = "?"


def rows_of(agreements: QuerySet[Agreement], policy: Policy, *extra: str) -> Iterator[list[Any]]:
    """Yield each agreement as a row of the file, followed by the `extra` lookups."""
    open_reviews = {
        kind: FilteredRelation(
            "reviews", condition=Q(reviews__kind=kind, reviews__state=ReviewState.OPEN)
        )
        for kind in ReviewKind.values
    }
    usernames = CaseGrant.objects.filter(content_object=OuterRef("pk")).values("user__username")
    found = (
        agreements.alias(**open_reviews)
        .annotate(let_in=Case(When(case__restricted=True, then=ArraySubquery(usernames))))
        .values_list(*LAYOUT.values(), *extra)
    )
    amount = lru_cache(maxsize=4096)(lambda value: plain_money(value, policy))
    for row in map(list, found.iterator(chunk_size=2000)):
        row[AMOUNT_INDEX] = amount(row[AMOUNT_INDEX])
        row[LET_IN_INDEX] = (
            "" if row[LET_IN_INDEX] is None else " ".join(sorted(row[LET_IN_INDEX])) or NOBODY
        )
        yield row
