"""Claiming work for a time. Leases use the database's clock, the one that all workers share."""

from datetime import datetime, timedelta
from typing import Any, cast

from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from workbench.database import prepared

LAPSED = Q(lease_ends_at__lt=Now())


def ends_at(length: timedelta) -> datetime:
    ((end,),) = prepared.run("SELECT statement_timestamp() + %s", [length])
    return cast(datetime, end)


def take(rows: QuerySet[Any], most: int | None = None) -> list[int]:
    """Lock the oldest rows that nobody else holds. Read them by these ids, in a new statement."""
    locked = rows.order_by("pk").select_for_update(no_key=True, skip_locked=True)
    return list(locked.values_list("pk", flat=True)[:most])
