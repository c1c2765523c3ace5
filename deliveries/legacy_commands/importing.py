"""Import a JSON Lines file of legacy commands: all of it, or nothing."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from uuid import uuid4

from django.utils.translation import gettext as _

from deliveries.legacy_commands import references, store
from deliveries.legacy_commands.models import OlderCommand
from deliveries.legacy_commands.queries import case_ids_by_reference
from deliveries.legacy_commands.receipts import are_equal
from deliveries.legacy_commands.records import Record
from deliveries.protocol.problems import ProblemError
from deliveries.protocol.schemas import MAX_BODY_BYTES, read_json
from workbench.authority.actors import HOST
from workbench.authority.transaction import authority
from workbench.imports.loading import MAX_PROBLEMS
from workbench.tables import BadFile, Problem
from workbench.tables.identifiers import clean_identifier, identifier_key
from workbench.tables.problems import bad_file
from workbench.tables.text import PADDING

# Other writers wait while a file is stored, so it is kept to what takes a few seconds.
MAX_COMMANDS = 20_000
MAX_MEGABYTES = 50


@dataclass(frozen=True)
class ImportSummary:
    new: int
    unchanged: int
    unmatched: int  # How many of the new commands match no agreement.
    left_out: list[str]  # The names of the headers that were dropped as credentials.


def import_commands(path: Path, *, dry_run: bool = False) -> ImportSummary:
    records, problems = _read(path)
    if dry_run or problems:
        new = _new_commands(records, problems)
    else:
        with authority("import.commands", actor=HOST, run=uuid4().hex) as current:
            proof = current.prove()
            store.add(new := _new_commands(records, problems), proof=proof)
    return ImportSummary(
        new=len(new),
        unchanged=len(records) - len(new),
        unmatched=sum(command.case_id is None for command in new),
        left_out=sorted({name for record in records.values() for name in record.left_out}),
    )


def _new_commands(records: dict[int, Record], problems: list[Problem]) -> list[OlderCommand]:
    """Return the commands that are not stored yet, or raise `BadFile` with every problem."""
    keys = [record.command.idempotency_key for record in records.values()]
    known = {
        _identity(each): (0, each) for each in OlderCommand.objects.filter(idempotency_key__in=keys)
    }
    new = {}
    for line, record in records.items():
        first_line, first = known.setdefault(_identity(record.command), (line, record.command))
        if first_line == line:
            new[line] = record
        elif field := _differing_field(first, record):
            where = _("Line %d") % first_line if first_line else str(first)
            message = _("%s has the same key and caller, with other content here.") % where
            problems.append(problem(line, message, field))
    problems += _match_cases({line: record for line, record in new.items() if record.command.month})
    if problems:
        raise BadFile(problems[:MAX_PROBLEMS])
    return [record.command for record in new.values()]


def _match_cases(records: dict[int, Record]) -> Iterator[Problem]:
    """Give each command its case, and yield a problem for any that might block the wrong month."""
    commands = [record.command for record in records.values()]
    cases = case_ids_by_reference(
        {name for each in commands for name in (each.agreement, each.reference)}
    )
    unmatched = {}
    for line, record in records.items():
        command, parts = record.command, references.split(record.command.reference)
        if not record.names_agreement:
            if command.reference in cases and command.month != parts.first_day:
                command.agreement = command.reference  # Its ending only looks like a month.
            elif command.month and not parts.agrees_with(command.month):
                message = _(
                    "The reference names another month. Correct the field “month”. If it is "
                    "right, add the field “agreement” with the agreement's reference."
                )
                yield problem(line, message, "month")
                continue
        command.case_id = cases.get(command.agreement)
        if command.case_id is None and not (record.names_agreement or command.is_served):
            unmatched[line] = references.fragments(command.agreement)
    near = case_ids_by_reference(set().union(*unmatched.values()))
    for line, fragments in unmatched.items():
        if not fragments.isdisjoint(near):
            message = _(
                "It matches no agreement, but a part of it does. Add the field “agreement” with "
                "the reference of the agreement that it paid."
            )
            yield problem(line, message, "reference")


def _identity(command: OlderCommand) -> tuple[str, str, str]:
    return command.direction, command.caller, command.idempotency_key


def _differing_field(one: OlderCommand, record: Record) -> str:
    """Return the first field in which the record differs from the command, or ""."""
    other = record.command
    for name in ("reference", "actor", "time", "record_version", "path"):
        if _comparable(getattr(one, name)) != _comparable(getattr(other, name)):
            return name
    recorded_month = one.recorded_month if one.is_linked else one.month
    if other.month != (recorded_month or references.split(one.reference).first_day):
        return "month"
    if record.names_agreement and identifier_key(one.agreement) != identifier_key(other.agreement):
        return "agreement"
    if sorted(one.headers) != sorted(other.headers):
        return "headers"
    if not are_equal(one.body, other.body):
        return "body"
    same_status = one.receipt_status == other.receipt_status
    return "" if same_status and are_equal(one.receipt_body, other.receipt_body) else "receipt"


def _comparable(value: object) -> object:
    return clean_identifier(value) if isinstance(value, str) else value


def _read(path: Path) -> tuple[dict[int, Record], list[Problem]]:
    """Return the valid records by their line numbers, and the problems with the other lines."""
    records: dict[int, Record] = {}
    problems: list[Problem] = []
    for number, line in _lines(path):
        if len(records) == MAX_COMMANDS:
            message = _("The file has more than %s commands. Split it into smaller files.")
            raise bad_file(message % f"{MAX_COMMANDS:,}")
        try:
            record = _parse_line(line)
        except ValueError as error:
            problems.append(problem(number, str(error)))
        else:
            problems += (problem(number, text, name) for name, text in record.faults.items())
            if not record.faults:
                records[number] = record
        if len(problems) >= MAX_PROBLEMS:
            raise BadFile(problems)
    return records, problems


def problem(line: int, message: str, field: str = "") -> Problem:
    where = _("Line %(line)s, field %(field)s") if field else _("Line %(line)s")
    return Problem(f"{where % {'line': line, 'field': field}}: {message}")


def _parse_line(line: str) -> Record:
    try:
        values = read_json(data := line.encode())
    except ProblemError as refused:
        if len(data) > MAX_BODY_BYTES:
            raise ValueError(_("It is longer than %d KB.") % (MAX_BODY_BYTES // 1024)) from None
        detail = refused.problem.detail.replace("line 1 column", "column")
        why = detail.removeprefix("This is not JSON in UTF-8: ")
        raise ValueError(_("This is not JSON that can be read: %s") % why) from None
    if not isinstance(values, dict):
        raise ValueError(_("Each line must be one JSON object, in braces."))
    return Record(line, values)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    text = _decode(path)
    start = text.lstrip(PADDING)
    if not start:
        raise bad_file(_("The file is empty."))
    if start.startswith("["):
        message = _("This is a JSON array. Put one command on each line: jq -c '.[]' FILE does it.")
        raise bad_file(message)
    if start.startswith(("{\n", "{\r")):
        message = _(
            "This JSON is spread over lines. Put one command on each: jq -c . FILE does it."
        )
        raise bad_file(message)
    # Not splitlines(), which also splits at characters that a JSON string may hold.
    for number, line in enumerate(StringIO(text, newline=None), start=1):
        if content := line.strip(PADDING + "\x1a"):
            yield number, content


def _decode(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 1_000_000 + 1)
    except OSError as error:
        message = _("Cannot read %(path)s: %(why)s.") % {"path": path, "why": error.strerror}
        raise bad_file(message) from error
    if len(data) > MAX_MEGABYTES * 1_000_000:
        raise bad_file(_("The file is over %d MB. Split it into smaller files.") % MAX_MEGABYTES)
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        message = _("This is not UTF-8 or UTF-16 text. Save the file as JSON Lines in UTF-8.")
        raise BadFile([problem(line, message)]) from None
