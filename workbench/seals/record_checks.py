"""Compares records with what their entries say. The setting RECORD_CHECKS lists the checks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

import orjson
import psycopg
from django.db import connection
from django.db.models import DateField, DecimalField, Model
from django.utils.translation import gettext as _

from workbench.journal.models import REFUSED, Entry
from workbench.seals import queries
from workbench.seals.models import Seal
from workbench.seals.report import MOST_NAMED, FaultKind, VerificationReport

# Column values by name, with dates in ISO form and amounts as `cents` writes them.
RecordState = dict[str, Any]
Facts = dict[str, Any]

# A state's key for the columns in which an entry found a value that no earlier entry had set.
EDITED_BETWEEN_ENTRIES = "between entries"
BATCH_SIZE = 500
# What replaying a forged entry, or one of a record whose first entry has gone, can raise.
UNREADABLE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Change(NamedTuple):
    """The parts of one journal entry that `replay` is given."""

    action: str
    before: Facts
    after: Facts
    case: int
    actor: int


class ChildRows(NamedTuple):
    """A record's rows in another table. They are compared as a list of tuples."""

    model: type[Model]
    key: str  # The column that holds the record's id.
    columns: Sequence[str]
    order: str = "id"
    where: str = "true"


class RecordCheck:
    """Works out from its entries what one kind of record should hold.

    Take each value only from the entry that set it. An entry that merely repeats one would pass
    off as its own whatever the record had been edited to: give such a value to `expect`.
    """

    model: ClassVar[type[Model]]
    columns: ClassVar[Sequence[str]]
    rows: ClassVar[Mapping[str, ChildRows]] = {}
    # For a record that shares its case's id: other types of subject whose entries bear on it.
    also_from: ClassVar[Sequence[str]] = ()
    # Common actions that change nothing compared, and so need not be read.
    ignores: ClassVar[Sequence[str]] = ()

    @property
    def subject_type(self) -> str:
        return str(self.model._meta.model_name)

    def replay(self, state: RecordState, change: Change) -> None:
        """Apply one entry. The state is empty until the entry that made the record fills it."""
        raise NotImplementedError


def expect(state: RecordState, column: str, found: object) -> None:
    """Note the value that an entry found, so that an edit shows even after it is overwritten."""
    if state[column] != found:
        state.setdefault(EDITED_BETWEEN_ENTRIES, {}).setdefault(column, (state[column], found))


def cents(amount: str | int) -> str:
    """Return an amount as PostgreSQL writes it, with two decimal places."""
    return f"{Decimal(amount) + 0:.2f}"


def check_records(
    report: VerificationReport,
    record_check: RecordCheck,
    *,
    start: Seal | None,
    advance: Callable[[int], None],
) -> None:
    """Check every record of this kind or, from a seal, those that were journaled since."""
    for batch in queries.rows(*_ids(record_check, start), batch_size=BATCH_SIZE):
        ids = [pk for (pk,) in batch]
        stored, journaled = _stored(record_check, ids), _journaled(record_check, ids)
        for pk in ids:
            if stored.get(pk, {}) != journaled[pk]:
                _report(report, record_check, pk, stored.get(pk), journaled[pk])
        report.records += len(ids)
        advance(len(ids))


def _ids(record_check: RecordCheck, start: Seal | None) -> tuple[str, dict[str, Any]]:
    source, values = queries.since(start)
    named = f"SELECT subject_id FROM {source} WHERE subject_type = %(type)s"
    if start is None:
        meta = record_check.model._meta
        more = f"SELECT {meta.pk.column} FROM {meta.db_table}"
    else:
        more = f"SELECT case_id FROM {source} WHERE subject_type = ANY(%(others)s)"
    values |= {"type": record_check.subject_type, "others": list(record_check.also_from)}
    ids = f"SELECT * FROM ({named} UNION {more}) AS ids(id) WHERE id IS NOT NULL ORDER BY 1"
    return ids, values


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


def _journaled(record_check: RecordCheck, ids: list[int]) -> dict[int, RecordState]:
    key = "case_id" if record_check.also_from else "subject_id"
    types = "', '".join([record_check.subject_type, *record_check.also_from])
    ignored = "', '".join([REFUSED, *record_check.ignores])
    found = _fetch(
        f"""SELECT id, {key}, action, convert_to(detail, 'UTF8'), case_id, actor_id
        FROM journal_entry
        WHERE {_among(key, ids)} AND subject_type IN ('{types}') AND action NOT IN ('{ignored}')"""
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
    journaled: RecordState,
) -> None:
    facts = {}
    if stored is None:
        kind, sentence = FaultKind.RECORD_REMOVED, _("The %(record)s was deleted.")
    elif not journaled:
        kind = FaultKind.RECORD_INSERTED
        sentence = _("The %(record)s was inserted: the journal does not record its making.")
    else:
        kind = FaultKind.RECORD_ALTERED
        sentence = _("The %(record)s differs from the journal: %(how)s.")
        facts["how"] = "; ".join(_differences(stored, journaled))
    known_as = _known_as(record_check, pk) if report.counts[kind] < MOST_NAMED else ""
    facts["record"] = f"{record_check.model._meta.verbose_name} {pk}{known_as}"
    report.find(kind, record_check.subject_type, pk, sentence % facts)


def _differences(stored: RecordState, journaled: RecordState) -> Iterator[str]:
    def words(sentence: str, column: str, found: object, expected: object) -> str:
        return sentence % {"column": column, "found": _show(found), "due": _show(expected)}

    for column, found in stored.items():
        if found != (expected := journaled.get(column)):
            yield words(_("%(column)s is %(found)s, not %(due)s"), column, found, expected)
    for column, (expected, found) in journaled.get(EDITED_BETWEEN_ENTRIES, {}).items():
        if stored[column] == journaled[column]:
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
