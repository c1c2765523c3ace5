"""Claim work for a limited time. Leases use the database's clock, which all workers share."""

from datetime import datetime, timedelta
from typing import Any, cast

from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from workbench.database import prepared

LAPSED = Q(lease_ends_at__lt=Now())


def ends_at(length: timedelta) -> datetime:
    """Return when a lease of this length ends, if it starts now."""
    ((end,),) = prepared.run("SELECT statement_timestamp() + %s", [length])
    return cast(datetime, end)


def take(rows: QuerySet[Any], limit: int | None = None) -> list[int]:
    """Lock the oldest rows that nobody else has locked, and return the ids to read them by."""
    locked = rows.order_by("pk").select_for_update(no_key=True, skip_locked=True)
    return list(locked.values_list("pk", flat=True)[:limit])
