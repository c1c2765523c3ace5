"""Read a JSON Lines file of legacy commands, in any encoding that people are likely to save."""

import json
from collections.abc import Iterator
from io import StringIO
from pathlib import Path

from django.utils.translation import gettext as _

from deliveries.legacy_commands.records import Record
from deliveries.protocol.parsing import MAX_BODY_BYTES, read_json
from deliveries.protocol.problems import ProblemError
from workbench.imports.loading import MAX_PROBLEMS
from workbench.tables import BadFile, Problem
from workbench.tables.problems import bad_file
from workbench.tables.text import PADDING

# Other writers wait while a file is stored, so it is kept to what takes a few seconds.
MAX_COMMANDS = 20_000
MAX_MEGABYTES = 50


def read(path: Path) -> tuple[dict[int, Record], list[Problem]]:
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
