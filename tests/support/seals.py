"""Doing what only the database's owner can, and asking what `verify` makes of it."""

from django.db import connection, transaction

from workbench.authority.actors import HOST
from workbench.authority.exports import record_export
from workbench.journal.models import Entry
from workbench.seals import sealing
from workbench.seals.verifying import verify


def as_owner(*statements):
    """With every trigger off, and so every guard and foreign key."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        for statement in statements:
            cursor.execute(statement)
            assert cursor.rowcount, f"This changed nothing: {statement}"


def entries(many):
    """The ids of that many new entries."""
    for _ in range(many):
        record_export(HOST, what="agreements")
    return sorted(Entry.objects.order_by("-pk").values_list("pk", flat=True)[:many])


def sealed():
    sealing.seal()
    return sealing.latest()


def found(**options):
    return [finding[:3] for finding in verify(**options).findings]


def said(**options):
    return [str(finding) for finding in verify(**options).findings]
