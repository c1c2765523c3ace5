"""Filters for a month's rows, written so that PostgreSQL need not join each row to its case."""

from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import BooleanField, Func, Q, QuerySet

from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.authority.roles import CASE_READERS
from workbench.authority.rules import grants_for, permitted_cases


def of_visible_cases(access: AccessContext, field: str = "agreement") -> Q:
    """Match the rows whose case the reader may see. `field` holds the id of the case."""
    return _of_cases(access.sees_case(), field, are_most=access.covers(None, *CASE_READERS))


def of_actionable_cases(access: AccessContext, code: str) -> Q:
    """Match the rows on whose case the reader may take this action."""
    is_statewide = any(grant.covers(None) for grant in grants_for(access, code))
    return _of_cases(permitted_cases(access, code, ""), "agreement", are_most=is_statewide)


def in_short_list(ids: QuerySet[Any, Any], field: str = "pk") -> Q:
    """Match as `__in` does, but have PostgreSQL find all of the ids first, as an array.

    It is for a subquery that returns few rows. Under a LIMIT the planner would otherwise run the
    subquery for one row after another, expecting to fill the page early.
    """
    equals_any = {"template": "%(expressions)s)", "arg_joiner": " = ANY("}
    return Q(Func(field, ArraySubquery(ids), output_field=BooleanField(), **equals_any))


def _of_cases(cases: Q, field: str, *, are_most: bool) -> Q:
    """Match the rows of these cases, by excluding the others if the others are fewer."""
    if not cases:
        return Q()
    if are_most:
        return ~Q((f"{field}__in", Case.objects.exclude(cases).values("pk")))
    return Q((f"{field}__in", Case.objects.filter(cases).values("pk")))
