"""Conditions on a month's rows, written so that the database need not visit each row's case."""

from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import BooleanField, Func, Q, QuerySet

from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.authority.roles import CASE_READERS
from workbench.authority.rules import grants_for, permitted_cases


def seen(access: AccessContext, field: str = "agreement") -> Q:
    """Rows whose case, named by this field, they may see."""
    return _of_cases(access.sees_case(), field, most=access.covers(None, *CASE_READERS))


def in_reach(access: AccessContext, code: str) -> Q:
    """Rows whose case they may take this action on."""
    is_statewide = any(grant.covers(None) for grant in grants_for(access, code))
    return _of_cases(permitted_cases(access, code, ""), "agreement", most=is_statewide)


def among(ids: QuerySet[Any, Any], field: str = "pk") -> Q:
    """As `pk__in`, for a few ids that take a pass over the month to find.

    They are found first. A page of a list would otherwise test its rows one at a time, in its
    own order, in the hope of an early end.
    """
    is_one = {"template": "%(expressions)s)", "arg_joiner": " = ANY("}
    return Q(Func(field, ArraySubquery(ids), output_field=BooleanField(), **is_one))


def _of_cases(cases: Q, field: str, *, most: bool) -> Q:
    """When they are most of the agency's, it is the rest that make the short list."""
    if not cases:
        return Q()
    if most:
        return ~Q((f"{field}__in", Case.objects.exclude(cases).values("pk")))
    return Q((f"{field}__in", Case.objects.filter(cases).values("pk")))
