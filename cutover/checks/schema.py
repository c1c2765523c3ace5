"""These compare the database with what this build expects, in one query each."""

from datetime import datetime
from functools import cache

import pgtrigger
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

ENABLED_TRIGGERS = """
    SELECT tgrelid::regclass::text, tgname, obj_description(oid, 'pg_trigger') FROM pg_trigger
    WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')
        AND current_setting('session_replication_role') <> 'replica'
"""


def broken_triggers() -> list[tuple[str, str]]:
    """Return the table and name of each trigger that is missing, disabled or another build's."""
    with connection.cursor() as cursor:
        cursor.execute(ENABLED_TRIGGERS)
        enabled = set(cursor.fetchall())
    return sorted(names for row, names in _expected_triggers().items() if row not in enabled)


def unapplied_migrations() -> int:
    applied = MigrationRecorder.Migration.objects.values_list("app", "name")
    return len(_loader().graph.nodes.keys() - set(applied))


def unknown_migration(since: datetime) -> str | None:
    """Return a migration that a newer build applied. Older ones may have been squashed away."""
    applied = MigrationRecorder.Migration.objects.filter(applied__gte=since).order_by("pk")
    unknown = (key for key in applied.values_list("app", "name") if key not in known_migrations())
    return next((".".join(key) for key in unknown), None)


@cache
def _expected_triggers() -> dict[tuple[str, str, str], tuple[str, str]]:
    """Return each trigger's table and name, by its row in `ENABLED_TRIGGERS`."""
    expected = {}
    for model, trigger in pgtrigger.registered():
        table = model._meta.db_table
        row = table, trigger.get_pgid(model), trigger.compile(model).hash
        expected[row] = table, str(trigger.name)
    return expected


@cache
def _loader() -> MigrationLoader:
    return MigrationLoader(None)


@cache
def known_migrations() -> frozenset[tuple[str, str]]:
    """Return the app and name of each migration that this build has, or has squashed."""
    on_disk = _loader().disk_migrations
    return frozenset(on_disk).union(*(each.replaces for each in on_disk.values()))
