import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from operator import attrgetter
from pathlib import Path, PurePath

from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.db.models.lookups import In
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries import events
from deliveries.attention.store import OlderClaim, add_older_claims
from deliveries.codes import DeliveryState
from deliveries.kinds import KINDS
from deliveries.ledger import send_checks
from deliveries.ledger.models import Delivery
from deliveries.recipients.models import Tie
from workbench.authority.access import AccessContext
from workbench.authority.proofs import Proof
from workbench.imports.importer import BadCell, Importer, RowSource, Values, read_choice
from workbench.tables import MAX_ROWS, Column, ColumnKind, Conventions, Problem, TableRow
from workbench.tables.identifiers import IdentifierKey, identifier_key
from workbench.tables.problems import bad_file, excerpt

# The older sender's day may have been in a time zone ahead of the agency's.
TIME_ZONE_ALLOWANCE = timedelta(days=1)
SUFFIX = ".claim"
# What file managers leave behind, besides names that begin with a dot.
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


class ClaimFolder:
    """Reads a folder of `<recipient>/<YYYY-MM-DD>/<kind>.claim` files as rows, by name alone."""

    def __init__(self, root: Path) -> None:
        self.names: list[PurePath] = []
        for name in _walk(root, PurePath()):
            self.names.append(name)
            if len(self.names) > MAX_ROWS:
                raise bad_file(gettext("The folder holds more than %s files.") % f"{MAX_ROWS:,}")
        if not self.names:
            raise bad_file(gettext("There are no claim files in %s.") % root)
        self.row_count = len(self.names)
        self.ignored_columns: list[str] = []
        self.unread_sheets: list[str] = []
        self.accented_names: list[str] = []

    def __iter__(self) -> Iterator[TableRow]:
        for number, name in enumerate(self.names, 1):
            try:
                yield TableRow(number, _values(name), [])
            except ValueError as error:
                yield TableRow(number, {}, [Problem(str(error), number)])

    def locate(self, problem: Problem) -> Problem:
        """Return the problem with the name of its file in place of a row number."""
        if problem.row is None:
            return problem
        return Problem(f"{_printable(self.names[problem.row - 1])}: {problem.message}")


class ClaimImporter(Importer[OlderClaim]):
    code = "import.claims"
    kind = "claims"
    label = _("Notices that the old system may have sent")
    done = _("Old system's notices imported")
    columns = [
        Column("recipient", required=True, max_length=60),
        Column("date", ColumnKind.DATE, required=True),
        Column("kind", ColumnKind.CODE, required=True),
    ]

    folder: ClaimFolder | None = None

    def open(self, path: Path, conventions: Conventions) -> RowSource:
        self.folder = ClaimFolder(path) if path.is_dir() else None
        return self.folder or super().open(path, conventions)

    def locate(self, problem: Problem) -> Problem:
        return self.folder.locate(problem) if self.folder else problem

    def begin(self) -> None:
        self.kinds = sorted(KINDS.keys() - {events.KIND})
        claimed = Delivery.objects.filter(state=DeliveryState.LEGACY_UNKNOWN)
        self.known = set(claimed.values_list(*send_checks.CLAIM_FIELDS))

    def look_up(self, rows: Sequence[TableRow]) -> None:
        names = {row.values["recipient"] for row in rows}
        # A claim does not say which case it was about, so a restricted one is put last and wins.
        ties = Tie.objects.select_related("recipient", "case").order_by("case__restricted", "pk")
        keys = set(map(identifier_key, names)) - {""}
        self.payees = _grouped(ties, "recipient__payee_id", keys)
        self.cases = _grouped(ties, "case__reference", keys - self.payees.keys())

    def read(self, values: Values) -> OlderClaim | None:
        tie = self.attempt(self._tie, values)
        kind = self.attempt(read_choice, values, "kind", self.kinds)
        if (day := values["date"]) > self.access.today + TIME_ZONE_ALLOWANCE:
            raise BadCell("date", gettext("%s is in the future.") % day)
        if not tie or not kind:
            return None
        if (key := (tie.recipient_id, day, kind)) in self.known:
            return None
        self.known.add(key)
        return OlderClaim(tie.recipient, day, kind, tie.case)

    def store(self, claims: Sequence[OlderClaim], *, proof: Proof) -> None:
        add_older_claims(claims, proof=proof)

    @classmethod
    def export(cls, access: AccessContext) -> Iterable[Sequence[object]]:
        claimed = (
            Delivery.visible_to(access).filter(state=DeliveryState.LEGACY_UNKNOWN).order_by("pk")
        )
        name = Coalesce(NullIf("recipient__payee_id", Value("")), "case__reference")
        return claimed.values_list(name, "business_day", "kind").iterator()

    def _tie(self, values: Values) -> Tie:
        name = values["recipient"]
        key = identifier_key(name)
        if ties := self.payees.get(key):
            # An earlier version could store two spellings of one id, each for its own recipient.
            exact = [tie for tie in ties if tie.recipient.payee_id == name]
            return (exact or ties)[-1]
        ties = self.cases.get(key, [])
        ties = [tie for tie in ties if tie.case.reference == name] or ties
        if len(ties) == 1:
            return ties[0]
        if ties:
            fault = gettext("the agreement %s has had several recipients. Give the payee ID.")
        else:
            fault = gettext(
                "%s is not a payee ID or an agreement's reference. Import agreements first."
            )
        raise BadCell("recipient", fault % excerpt(name))


def _grouped(ties: QuerySet[Tie], field: str, keys: set[str]) -> dict[str, list[Tie]]:
    """Return the ties whose identifier in this field has one of these keys, by key."""
    grouped = defaultdict(list)
    for tie in ties.filter(In(IdentifierKey(field), list(keys))):
        grouped[identifier_key(attrgetter(field.replace("__", "."))(tie))].append(tie)
    return dict(grouped)


def _walk(root: Path, below: PurePath) -> Iterator[PurePath]:
    """Yield the files' relative paths.

    A folder that cannot be read is an error, since a missed claim would mean a second notice.
    """
    try:
        entries = sorted(os.scandir(root / below), key=lambda entry: entry.name)
    except OSError as error:
        words = {"path": _printable(root / below), "reason": error.strerror}
        raise bad_file(gettext("%(path)s cannot be read: %(reason)s.") % words) from error
    for entry in entries:
        is_claim = entry.name.lower().endswith(SUFFIX) and not entry.name.startswith("._")
        if not is_claim and (entry.name.startswith(".") or entry.name.lower() in CLUTTER):
            continue
        if len(below.parts) < 2 and not is_claim and entry.is_dir():
            yield from _walk(root, below / entry.name)
        else:
            yield below / entry.name


def _values(name: PurePath) -> dict[str, object]:
    if len(name.parts) != 3 or name.suffix.lower() != SUFFIX or not str(name).isprintable():
        raise ValueError(gettext("a claim is named <recipient>/<YYYY-MM-DD>/<kind>.claim."))
    recipient, day, _file = name.parts
    try:
        on = date.fromisoformat(day)
    except ValueError:
        raise ValueError(gettext("%s is not a real date, as year-month-day.") % day) from None
    return {
        "recipient": unicodedata.normalize("NFC", recipient),
        "date": on,
        "kind": name.stem.lower(),
    }


def _printable(path: PurePath) -> str:
    return "".join(char if char.isprintable() else "?" for char in str(path))
