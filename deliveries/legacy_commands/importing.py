"""Import a file of legacy commands: all of it, or nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from django.utils.translation import gettext as _

from deliveries.legacy_commands import reading, references, store
from deliveries.legacy_commands.json_text import are_equal
from deliveries.legacy_commands.models import OlderCommand
from deliveries.legacy_commands.queries import case_ids_by_reference
from deliveries.legacy_commands.records import Record
from workbench.authority.actors import HOST
from workbench.authority.transaction import authority
from workbench.imports.loading import MAX_PROBLEMS
from workbench.tables import BadFile, Problem
from workbench.tables.identifiers import clean_identifier, identifier_key


@dataclass(frozen=True)
class ImportSummary:
    new: int
    unchanged: int
    unmatched: int  # How many of the new commands match no agreement.
    left_out: list[str]  # The names of the headers that were dropped as credentials.


def import_commands(path: Path, *, dry_run: bool = False) -> ImportSummary:
    records, problems = reading.read(path)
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
            problems.append(reading.problem(line, message, field))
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
                yield reading.problem(line, message, "month")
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
            yield reading.problem(line, message, "reference")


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
