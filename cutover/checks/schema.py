"""How the database differs from what this build expects. Each costs one query, for the page."""

from datetime import datetime
from functools import cache

import pgtrigger
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

FIRING = """
    SELECT tgrelid::regclass::text, tgname, obj_description(oid, 'pg_trigger') FROM pg_trigger
    WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')
        AND current_setting('session_replication_role') <> 'replica'
"""


def unguarded_tables() -> list[str]:
    """Those with a trigger that is missing, disabled, or from another build."""
    with connection.cursor() as cursor:
        cursor.execute(FIRING)
        return sorted({table for table, _name, _hash in _triggers() - set(cursor.fetchall())})


def unapplied_migrations() -> int:
    applied = MigrationRecorder.Migration.objects.values_list("app", "name")
    return len(_loader().graph.nodes.keys() - set(applied))


def unknown_migration(since: datetime) -> str | None:
    """One that a newer build applied. Older rows may be of migrations that were squashed away."""
    applied = MigrationRecorder.Migration.objects.filter(applied__gte=since).order_by("pk")
    unknown = (key for key in applied.values_list("app", "name") if key not in _known())
    return next((".".join(key) for key in unknown), None)


@cache
def _triggers() -> frozenset[tuple[str, str, str]]:
    return frozenset(
        (model._meta.db_table, trigger.get_pgid(model), trigger.compile(model).hash)
        for model, trigger in pgtrigger.registered()
    )


@cache
def _loader() -> MigrationLoader:
    return MigrationLoader(None)


@cache
def _known() -> frozenset[tuple[str, str]]:
    on_disk = _loader().disk_migrations
    return frozenset(on_disk).union(*(each.replaces for each in on_disk.values()))
