"""The base class of importers. Defining a subclass registers it and its action."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.roles import Level, Role
from workbench.lazy import StrOrPromise
from workbench.tables import Column, Conventions, Problem, TableRow, read_table

T = TypeVar("T")
R = TypeVar("R")
Values = dict[str, Any]

IMPORTERS: dict[str, type["Importer[Any]"]] = {}


@dataclass(frozen=True)
class Options:
    """What the person who imports a file says about it."""

    date_order: Literal["mdy", "dmy"] | None = None
    payable_from: date | None = None
    # True confirms every warning. The digest from a preview confirms only what it showed.
    confirmed: bool | str = False
    encoding: str | None = None


class RowSource(Protocol):
    """The rows that an importer reads, usually a `Table`."""

    row_count: int
    ignored_columns: list[str]
    unread_sheets: list[str]
    accented_names: list[str]  # It fills as the rows are read.

    def __iter__(self) -> Iterator[TableRow]: ...


class RowWarning(NamedTuple):
    """Something that looks wrong in a row, which a person must confirm before the import."""

    column: str
    message: Callable[[], str]  # It is called only if the row is among those listed.
    about: str  # What a confirmation covers. Unlike the message, it is the same in any language.


class BadCell(Exception):
    """A fault in one column of the row that is being read."""

    def __init__(self, column: str, message: str) -> None:
        self.column, self.message = column, message


class Importer(Action[None], Generic[T]):
    """Imports one kind of file. An instance serves one run, and `T` is what a new row becomes."""

    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    open_to = (ActorKind.HOST,)
    is_import = True

    kind: ClassVar[str]
    label: ClassVar[StrOrPromise]
    columns: ClassVar[Sequence[Column]]
    batch_size: ClassVar[int] = 2000
    # Whether rows refer to each other, so that an unreadable one would make others seem wrong.
    is_interlinked: ClassVar[bool] = False
    needs_payable_from: ClassVar[bool] = False

    access: AccessContext
    options: Options
    totals: dict[str, int | Decimal]  # What a preview shows, under the journal's fact names.
    faults: dict[str, str]  # What is wrong with the row that is being read, by column.
    warnings: list[RowWarning]  # What a person must confirm about that row.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        IMPORTERS[cls.kind] = cls

    def open(self, path: Path, conventions: Conventions) -> RowSource:
        return read_table(path, self.columns, conventions)

    def locate(self, problem: Problem) -> Problem:
        """Return the problem with its location reworded, for a file without rows and columns."""
        return problem

    def begin(self) -> None:
        """Load what every row needs."""

    def look_up(self, rows: Sequence[TableRow]) -> None:
        """Load what this batch of rows needs. A cell that could not be read is blank here."""

    def read(self, values: Values) -> T | None:
        """Return what the row adds, or None if it is already there or has faults.

        Raising `BadCell` ends the row's checks. To go on and find its other faults, run each
        check through `attempt`.
        """
        raise NotImplementedError

    def attempt(self, check: Callable[..., R], values: Values, *args: Any) -> R | None:
        """Return `check(values, *args)`, or note its fault in `faults` and return None.

        A column with a fault is taken out of `values`, and a later check that needs it is skipped,
        so that one mistake is reported once.
        """
        try:
            return check(values, *args)
        except BadCell as bad:
            self.faults.setdefault(bad.column, bad.message)
            values.pop(bad.column, None)
        except KeyError as missing:
            if missing.args[0] not in self.faults:
                raise
        return None

    def store(self, new: Sequence[T], *, proof: Proof) -> None:
        """Write what `read` returned for one batch of rows."""
        raise NotImplementedError

    @classmethod
    def export(cls, access: AccessContext) -> Iterable[Sequence[object]]:
        """Return the rows that this person may see, with cells in the order of `columns`."""
        raise NotImplementedError


def read_choice(values: Values, column: str, allowed: Collection[str]) -> str:
    """Return the code that the cell names, however it is spaced: "Left home" is `left_home`."""
    typed: str = values[column]
    if typed in allowed:
        return typed
    for code in allowed:
        if _alphanumerics(code) == _alphanumerics(typed):
            return code
    raise BadCell(
        column,
        _("“%(value)s” is not one of: %(allowed)s.")
        % {"value": typed, "allowed": ", ".join(allowed)},
    )


def validate_cell(values: Values, column: str, validate: Callable[[Any], R]) -> R:
    """Run a form validator on the cell and return its result, or raise `BadCell`."""
    try:
        return validate(values[column])
    except ValidationError as error:
        quoted, message = f"“{values[column]}”", error.messages[0]
        if values[column] != "" and quoted not in message:
            message = f"{quoted}: {message}"
        raise BadCell(column, message) from error


def require_unchanged(
    known: Mapping[str, Any], values: Values, name: str, *, is_stored: bool
) -> None:
    """Refuse a row that differs from the known record, because an import never overwrites."""
    differing = [column for column, value in known.items() if values.get(column, value) != value]
    if differing:
        raise BadCell(differing[0], difference_message(name, differing, is_stored=is_stored))


def difference_message(name: str, columns: Sequence[str], *, is_stored: bool) -> str:
    """Say where a row's record already is, and what differs. Its values may be private."""
    if is_stored:
        message = _(
            "%(name)s is already in the workbench, with a different value for: %(columns)s. "
            "An import never changes an existing record."
        )
    else:
        message = _(
            "%(name)s is also higher in this file, with a different value for: %(columns)s."
        )
    return message % {"name": name, "columns": ", ".join(columns)}


def _alphanumerics(code: str) -> str:
    return "".join(filter(str.isalnum, code))
