"""How the database differs from what this build expects. Each costs one query, for the page."""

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
    return len(_migrations() - set(MigrationRecorder.Migration.objects.values_list("app", "name")))


@cache
def _triggers() -> frozenset[tuple[str, str, str]]:
    return frozenset(
        (model._meta.db_table, trigger.get_pgid(model), trigger.compile(model).hash)
        for model, trigger in pgtrigger.registered()
    )


@cache
def _migrations() -> frozenset[tuple[str, str]]:
    return frozenset(MigrationLoader(None).graph.nodes)
