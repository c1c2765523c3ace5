"""Checking records against what their entries add up to, some hundreds at a time."""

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

AT_ONCE = 500
# What replaying a forged entry, or one of a record whose first entry has gone, can raise.
UNREADABLE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def check(
    report: VerificationReport,
    watch: RecordCheck,
    *,
    start: Seal | None,
    advance: Callable[[int], None],
) -> None:
    """Every record of its kind or, from a seal, those that have been journalled since."""
    for some in queries.rows(*_ids(watch, start), at_once=AT_ONCE):
        ids = [pk for (pk,) in some]
        stored, journalled = _stored(watch, ids), _journalled(watch, ids)
        for pk in ids:
            if stored.get(pk, {}) != journalled[pk]:
                _name(report, watch, pk, stored.get(pk), journalled[pk])
        report.records += len(ids)
        advance(len(ids))


def _ids(watch: RecordCheck, start: Seal | None) -> tuple[str, dict[str, Any]]:
    source, values = queries.since(start)
    named = f"SELECT subject_id FROM {source} WHERE subject_type = %(type)s"
    if start is None:
        more = f"SELECT {watch.model._meta.pk.column} FROM {watch.model._meta.db_table}"
    else:
        more = f"SELECT case_id FROM {source} WHERE subject_type = ANY(%(others)s)"
    values |= {"type": watch.subject_type, "others": list(watch.also_from)}
    return (
        f"SELECT * FROM ({named} UNION {more}) AS ids(id) WHERE id IS NOT NULL ORDER BY 1",
        values,
    )


def _stored(watch: RecordCheck, ids: list[int]) -> dict[int, RecordState]:
    key, names = str(watch.model._meta.pk.column), watch.columns
    found = _select(watch.model, key, names, ids)
    states = {row[0]: dict(zip(names, row[1:], strict=True)) for row in found}
    for name, (model, key, columns, order, where) in watch.rows.items():
        lists = defaultdict(list)
        for row in _select(model, key, columns, ids, f"AND {where} ORDER BY {order}"):
            lists[row[0]].append(row[1:])
        for pk, state in states.items():
            state[name] = lists[pk]
    return states


def _select(
    model: type[Model], key: str, names: Sequence[str], ids: list[int], rest: str = ""
) -> list[tuple[Any, ...]]:
    """Dates and amounts come as text, as in the journal. Text can also hold whatever they do."""
    as_text = {f.column for f in model._meta.fields if isinstance(f, DateField | DecimalField)}
    columns = ", ".join(f"{name}::text" if name in as_text else name for name in names)
    table = model._meta.db_table
    return _fetch(f"SELECT {key}, {columns} FROM {table} WHERE {_among(key, ids)} {rest}")


def _journalled(watch: RecordCheck, ids: list[int]) -> dict[int, RecordState]:
    key = "case_id" if watch.also_from else "subject_id"
    types, idle = (
        ", ".join(f"'{code}'" for code in codes)
        for codes in ((watch.subject_type, *watch.also_from), (REFUSED, *watch.ignores))
    )
    found = _fetch(
        f"""SELECT id, {key}, action, convert_to(detail, 'UTF8'), case_id, actor_id
        FROM journal_entry
        WHERE {_among(key, ids)} AND subject_type IN ({types}) AND action NOT IN ({idle})"""
    )
    found.sort()  # A record is locked while its entries take their ids, so this is their order.
    states: dict[int, RecordState] = defaultdict(dict)
    for _entry, pk, action, detail, case, actor in found:
        try:
            facts = orjson.loads(detail)
            change = Change(action, facts.get("before", {}), facts.get("after", {}), case, actor)
            watch.replay(states[pk], change)
        except UNREADABLE:
            continue  # The entry is named for itself, and the record for any difference.
    return states


def _among(column: str, ids: list[int]) -> str:
    """One run along an index is much quicker than a search of it for each id."""
    if ids[-1] - ids[0] < 2 * len(ids):
        return f"{column} BETWEEN {ids[0]:d} AND {ids[-1]:d}"
    return f"{column} IN ({', '.join(map(str, ids))})"


def _fetch(statement: str) -> list[tuple[Any, ...]]:
    with connection.wrap_database_errors:
        return psycopg.Cursor(connection.connection).execute(statement, binary=True).fetchall()


def _name(
    report: VerificationReport,
    watch: RecordCheck,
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
    known_as = _known_as(watch, pk) if report.counts[kind] < MOST_NAMED else ""
    facts["record"] = f"{watch.model._meta.verbose_name} {pk}{known_as}"
    report.find(kind, watch.subject_type, pk, sentence % facts)


def _differences(stored: RecordState, journalled: RecordState) -> Iterator[str]:
    def words(sentence: str, column: str, found: object, due: object) -> str:
        return sentence % {"column": column, "found": _show(found), "due": _show(due)}

    for column, found in stored.items():
        if found != (due := journalled.get(column)):
            yield words(_("%(column)s is %(found)s, not %(due)s"), column, found, due)
    for column, (due, found) in journalled.get(EDITED_BETWEEN_ENTRIES, {}).items():
        if stored[column] == journalled[column]:
            yield words(_("%(column)s was for a time %(found)s, not %(due)s"), column, found, due)


def _known_as(watch: RecordCheck, pk: int) -> str:
    """The journal's name for it, since the record's own may have been changed or lost."""
    entries = Entry.objects.filter(subject_type=watch.subject_type, subject_id=pk)
    try:
        return f" ({_show(entries.order_by('pk')[0].facts['subject'])[1:-1]})"
    except UNREADABLE:
        return ""


def _show(value: object) -> str:
    """As JSON, in which nothing can move a terminal's cursor."""
    return orjson.dumps(value).decode()
