"""Compares records with what their entries say that they should hold, in batches."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import orjson
import psycopg
from django.db import connection
from django.db.models import DateField, DecimalField, Model
from django.utils.translation import gettext as _

from workbench.journal.models import REFUSED, Entry
from workbench.seals import queries
from workbench.seals.models import Seal
from workbench.seals.record_checks import EDITED_BETWEEN_ENTRIES, Change, RecordCheck, RecordState
from workbench.seals.verification.report import MOST_NAMED, FaultKind, VerificationReport

BATCH_SIZE = 500
# What replaying a forged entry, or one of a record whose first entry has gone, can raise.
UNREADABLE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def check(
    report: VerificationReport,
    record_check: RecordCheck,
    *,
    start: Seal | None,
    advance: Callable[[int], None],
) -> None:
    """Check every record of this kind or, from a seal, those that were journaled since."""
    for batch in queries.rows(*_ids(record_check, start), batch_size=BATCH_SIZE):
        ids = [pk for (pk,) in batch]
        stored, journalled = _stored(record_check, ids), _journalled(record_check, ids)
        for pk in ids:
            if stored.get(pk, {}) != journalled[pk]:
                _report(report, record_check, pk, stored.get(pk), journalled[pk])
        report.records += len(ids)
        advance(len(ids))


def _ids(record_check: RecordCheck, start: Seal | None) -> tuple[str, dict[str, Any]]:
    source, values = queries.since(start)
    named = f"SELECT subject_id FROM {source} WHERE subject_type = %(type)s"
    if start is None:
        more = (
            f"SELECT {record_check.model._meta.pk.column} FROM {record_check.model._meta.db_table}"
        )
    else:
        more = f"SELECT case_id FROM {source} WHERE subject_type = ANY(%(others)s)"
    values |= {"type": record_check.subject_type, "others": list(record_check.also_from)}
    return (
        f"SELECT * FROM ({named} UNION {more}) AS ids(id) WHERE id IS NOT NULL ORDER BY 1",
        values,
    )


def _stored(record_check: RecordCheck, ids: list[int]) -> dict[int, RecordState]:
    key, names = str(record_check.model._meta.pk.column), record_check.columns
    found = _select(record_check.model, key, names, ids)
    states = {row[0]: dict(zip(names, row[1:], strict=True)) for row in found}
    for name, (model, key, columns, order, where) in record_check.rows.items():
        lists = defaultdict(list)
        for row in _select(model, key, columns, ids, f"AND {where} ORDER BY {order}"):
            lists[row[0]].append(row[1:])
        for pk, state in states.items():
            state[name] = lists[pk]
    return states


def _select(
    model: type[Model], key: str, names: Sequence[str], ids: list[int], rest: str = ""
) -> list[tuple[Any, ...]]:
    """Read dates and amounts as text, which is how the journal has them and holds any value."""
    as_text = {f.column for f in model._meta.fields if isinstance(f, DateField | DecimalField)}
    columns = ", ".join(f"{name}::text" if name in as_text else name for name in names)
    table = model._meta.db_table
    return _fetch(f"SELECT {key}, {columns} FROM {table} WHERE {_among(key, ids)} {rest}")


def _journalled(record_check: RecordCheck, ids: list[int]) -> dict[int, RecordState]:
    key = "case_id" if record_check.also_from else "subject_id"
    types, ignored = (
        ", ".join(f"'{code}'" for code in codes)
        for codes in (
            (record_check.subject_type, *record_check.also_from),
            (REFUSED, *record_check.ignores),
        )
    )
    found = _fetch(
        f"""SELECT id, {key}, action, convert_to(detail, 'UTF8'), case_id, actor_id
        FROM journal_entry
        WHERE {_among(key, ids)} AND subject_type IN ({types}) AND action NOT IN ({ignored})"""
    )
    found.sort()  # A record is locked while its entries take their ids, so this is their order.
    states: dict[int, RecordState] = defaultdict(dict)
    for _entry, pk, action, detail, case, actor in found:
        try:
            facts = orjson.loads(detail)
            change = Change(action, facts.get("before", {}), facts.get("after", {}), case, actor)
            record_check.replay(states[pk], change)
        except UNREADABLE:
            continue  # The entry is named for itself, and the record for any difference.
    return states


def _among(column: str, ids: list[int]) -> str:
    """Return the condition for these ids, as a range if they are close: that is much quicker."""
    if ids[-1] - ids[0] < 2 * len(ids):
        return f"{column} BETWEEN {ids[0]:d} AND {ids[-1]:d}"
    return f"{column} IN ({', '.join(map(str, ids))})"


def _fetch(statement: str) -> list[tuple[Any, ...]]:
    with connection.wrap_database_errors:
        return psycopg.Cursor(connection.connection).execute(statement, binary=True).fetchall()


def _report(
    report: VerificationReport,
    record_check: RecordCheck,
    pk: int,
    stored: RecordState | None,
    journalled: RecordState,
) -> None:
    facts = {}
    if stored is None:
        kind, sentence = FaultKind.RECORD_REMOVED, _("The %(record)s was deleted.")
    elif not journalled:
        kind = FaultKind.RECORD_INSERTED
        sentence = _("The %(record)s was inserted: the journal does not record its making.")
    else:
        kind, sentence = (
            FaultKind.RECORD_ALTERED,
            _("The %(record)s differs from the journal: %(how)s."),
        )
        facts["how"] = "; ".join(_differences(stored, journalled))
    known_as = _known_as(record_check, pk) if report.counts[kind] < MOST_NAMED else ""
    facts["record"] = f"{record_check.model._meta.verbose_name} {pk}{known_as}"
    report.find(kind, record_check.subject_type, pk, sentence % facts)


def _differences(stored: RecordState, journalled: RecordState) -> Iterator[str]:
    def words(sentence: str, column: str, found: object, expected: object) -> str:
        return sentence % {"column": column, "found": _show(found), "due": _show(expected)}

    for column, found in stored.items():
        if found != (expected := journalled.get(column)):
            yield words(_("%(column)s is %(found)s, not %(due)s"), column, found, expected)
    for column, (expected, found) in journalled.get(EDITED_BETWEEN_ENTRIES, {}).items():
        if stored[column] == journalled[column]:
            yield words(
                _("%(column)s was for a time %(found)s, not %(due)s"), column, found, expected
            )


def _known_as(record_check: RecordCheck, pk: int) -> str:
    """Return the journal's name for a record, whose own name may have been changed or lost."""
    entries = Entry.objects.filter(subject_type=record_check.subject_type, subject_id=pk)
    try:
        return f" ({_show(entries.order_by('pk')[0].facts['subject'])[1:-1]})"
    except UNREADABLE:
        return ""


def _show(value: object) -> str:
    """Return a value as JSON, in which nothing can move a terminal's cursor."""
    return orjson.dumps(value).decode()
