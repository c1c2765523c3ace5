"""Reads the journal and the seals in batches. The tables' owner may have put anything in them."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any
from uuid import uuid4

from django.db import connection

from workbench.journal.signing import SIGNED
from workbench.seals.models import Seal

BATCH_SIZE = 2000
# PostgreSQL holds instants that Python cannot. Such a one reads as None, which no MAC matches.
AT = "CASE WHEN at BETWEEN '0002-01-01' AND '9998-01-01' THEN at END"

# The ids that a seal leaves to the next: those above it, and those that it awaits.
SINCE = """(
    SELECT * FROM journal_entry WHERE id > %(through)s
    UNION ALL
    SELECT entry.* FROM unnest(%(firsts)s::bigint[], %(lasts)s::bigint[]) AS span(first, last),
        LATERAL (SELECT * FROM journal_entry WHERE id BETWEEN first AND last OFFSET 0) AS entry
) AS entry"""


def rows(
    statement: str, values: Any = None, batch_size: int = BATCH_SIZE
) -> Iterator[list[tuple[Any, ...]]]:
    """Yield a statement's rows in batches, from a cursor in the caller's transaction."""
    name = f"seals_{uuid4().hex}"
    with connection.wrap_database_errors, connection.connection.cursor(name, binary=True) as cursor:
        cursor.execute(statement, values)
        while batch := cursor.fetchmany(batch_size):
            yield batch


def since(seal: Seal | None) -> tuple[str, dict[str, Any]]:
    """Return the FROM clause and values for the entries after a seal or, with None, for all."""
    if seal is None:
        return "journal_entry AS entry", {}
    firsts, lasts = ([span[end] for span in seal.awaited] for end in (0, 1))
    return SINCE, {"through": seal.through, "firsts": firsts, "lasts": lasts}


def entries(after: Seal | None) -> Iterator[Sequence[tuple[Any, ...]]]:
    """Yield batches of entries by id. A row is the signed values, and then the MAC."""
    source, values = since(after)
    columns = ", ".join(AT if column == "at" else column for column in SIGNED)
    return rows(f"SELECT {columns}, mac FROM {source} ORDER BY id", values)


def seals(*, after: Seal | None = None, newest_first: bool = False) -> Generator[Seal, None, None]:
    names = [field.attname for field in Seal._meta.concrete_fields]
    columns = ", ".join(AT if name == "at" else name for name in names)
    later = f"WHERE number > {after.number:d}" if after else ""
    order = "DESC" if newest_first else "ASC"
    statement = f"SELECT {columns} FROM seals_seal {later} ORDER BY number {order}"
    for batch in rows(statement, batch_size=50):
        yield from (Seal.from_db(connection.alias, names, row) for row in batch)
