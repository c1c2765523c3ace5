from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, ClassVar

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.restore import lost_changes
from reviews.payments import disbursements
from reviews.payments.models import Disbursement
from workbench import tables
from workbench.authority.forms import ActionForm, file_digest
from workbench.authority.models import Case
from workbench.authority.refusals import Invalid
from workbench.forms.fields import MEGABYTE, FileField, MoneyField, NoteField
from workbench.tables.identifiers import ByIdentifier, clean_identifier
from workbench.ui import formats

# Less than an import's, since a list is read in the web process.
LIMITS = tables.Limits(rows=100_000, bytes=100 * MEGABYTE)
MAX_PROBLEMS = 10


class ConfirmationForm(ActionForm):
    evidence = NoteField(
        label=_("What you checked it against"),
        error_messages={"required": _("Say what you checked, and with whom.")},
    )
    vouched = forms.BooleanField(
        label=_("Nothing is left out"),
        error_messages={"required": _("Check this box once nothing is left out.")},
    )


class AccessForm(ConfirmationForm):
    leave = forms.BooleanField(
        label=_("Confirm anyway, although some access has not been taken away again"),
        error_messages={
            "required": _(
                "Some access has not been taken away again. Do that first, or check this box."
            )
        },
    )

    def configure_fields(self) -> None:
        if not any(change.gives_access for change in lost_changes.of_restore(self.subject)):
            del self.fields["leave"]


@dataclass(frozen=True)
class ParsedList:
    """This holds a file's records, by the number of the row that each came from."""

    rows: dict[int, Any]
    digest: str
    unread_sheets: Sequence[str] = ()

    def refusal(self, record: object, error: Exception) -> Invalid:
        """Return an error for the file that names the row of this record."""
        number = next(number for number, each in self.rows.items() if each is record)
        return Invalid(str(tables.Problem(str(error), number)), "file")


class ListUploadForm(ActionForm):
    """This form takes a file from the bank or a partner, and cleans it to a `ParsedList`."""

    columns: ClassVar[Sequence[tables.Column]]

    file = FileField(
        label=_("File"),
        help_text=_("CSV or XLSX, up to 50 MB and 100,000 rows. A row given twice counts once."),
        most_bytes=50 * MEGABYTE,
    )

    def reader(self) -> Callable[[dict[str, Any]], Any]:
        """Return a function that makes a row's record, or None to skip it, or raises ValueError."""
        raise NotImplementedError

    def clean_file(self) -> ParsedList:
        upload: UploadedFile = self.cleaned_data["file"]
        with NamedTemporaryFile() as copy:
            copy.writelines(upload.chunks())
            copy.flush()
            try:
                return self._read(Path(copy.name), file_digest(upload))
            except tables.BadFile as bad:
                raise forms.ValidationError(list(map(str, bad.problems))) from bad

    def _read(self, path: Path, digest: str) -> ParsedList:
        agency = self.access.policy.agency
        conventions = tables.Conventions(agency.currency, agency.legacy_encoding)
        table = tables.read_table(path, self.columns, conventions, LIMITS)
        read, records = self.reader(), {}
        problems: list[tables.Problem] = []
        for row in table:
            problems += row.problems
            has_cells = all(problem.column for problem in row.problems)
            try:
                if has_cells and (record := read(row.values)) is not None:
                    records[row.number] = record
            except ValueError as error:
                problems += _other_faults(row, error)
            if len(problems) >= MAX_PROBLEMS:
                break
        if problems:
            raise tables.BadFile(problems)
        return ParsedList(records, digest, table.unread_sheets)


def _other_faults(row: tables.TableRow, error: ValueError) -> list[tables.Problem]:
    """Return the row's faults, less those that only follow from a cell that could not be read."""
    if not row.problems:
        filled = [value for value in row.values.values() if value is not None]
        return [tables.Problem(tables.not_a_record(filled) or str(error), row.number)]
    faults = dict(error.faults) if isinstance(error, tables.BadRecord) else {}
    for problem in row.problems:
        faults.pop(str(problem.column), None)
    return [tables.Problem(" ".join(faults.values()), row.number)] if faults else []


class PaidListForm(ListUploadForm):
    columns = disbursements.LIST_COLUMNS

    total = MoneyField(
        label=_("Total paid"),
        help_text=_("As the bank or the payer gives it. The file must add up to this."),
    )

    def reader(self) -> Callable[[dict[str, Any]], Disbursement | None]:
        currency = self.access.policy.agency.currency
        amounts: dict[disbursements.Identity, Decimal] = {}
        unclean = Case.with_unclean_references().order_by("pk").values_list("reference", flat=True)
        stored = ByIdentifier((reference, reference) for reference in unclean)

        def read(row: dict[str, Any]) -> Disbursement | None:
            if (disbursement := disbursements.parse_row(row, currency=currency)) is None:
                return None
            typed = disbursement.reference
            disbursement.reference = stored.get(typed) or clean_identifier(typed)
            if (earlier := amounts.get(identity := disbursements.identity(disbursement))) is None:
                amounts[identity] = disbursement.amount
                return disbursement
            if earlier != disbursement.amount:
                raise ValueError(gettext("An earlier row gives another amount for this payment."))
            return None

        return read

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if "file" in answers and "total" in answers:
            parsed, policy = answers["file"].rows.values(), self.access.policy
            if (total := sum((each.amount for each in parsed), Decimal(0))) != answers["total"]:
                shown = formats.money(total, policy)
                self.add_error("total", gettext("The file's payments add up to %s.") % shown)
        return answers


class EvidenceForm(ActionForm):
    evidence = NoteField(
        label=_("How you know"),
        help_text=_("For example, the bank's reference or the number of the batch."),
    )
