"""How an app says what `verify` compares with the journal. The setting RECORD_CHECKS lists them."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

from django.db.models import Model

# Column values by name, with dates in ISO form and amounts as `cents` writes them.
RecordState = dict[str, Any]
Facts = dict[str, Any]

# A state's key for the columns in which an entry found a value that no earlier entry had set.
EDITED_BETWEEN_ENTRIES = "between entries"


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
