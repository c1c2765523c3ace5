import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError

from deliveries.legacy_commands import importing
from deliveries.legacy_commands.models import OlderCommand
from tests.support import make, older, snapshot

pytestmark = pytest.mark.usefixtures("agency")

TOKEN = "Bearer 0123456789abcdefSECRET"


def lines(*records, end="\n"):
    return "".join(json.dumps(each, ensure_ascii=False) + end for each in records)


@pytest.fixture
def load(tmp_path):
    def run(content, *options):
        path, said = tmp_path / "commands.jsonl", StringIO()
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        call_command("import", "commands", path, *options, stdout=said)
        return said.getvalue()

    return run


def test_a_piped_file_is_imported_during_a_pause(processes):
    typed = lines(older.record(make.agreement()), older.record())
    make.pause()

    done = processes.run("import", "commands", "/dev/stdin", typed=typed)

    assert "Imported commands: 2 new, 0 unchanged." in done.stdout, done.stderr
    assert "Matching no agreement: 1" in done.stdout
    assert {each.finding for each in OlderCommand.objects.all()} == {"quarantine"}


def test_neither_a_dry_run_nor_a_repeat_changes_anything(load):
    record = older.record(make.agreement())
    before = snapshot.business()
    assert "Would import commands: 1 new" in load(lines(record), "--dry-run")
    assert snapshot.business() == before

    load(lines(record))
    before = snapshot.business()
    assert "0 new, 1 unchanged" in load(json.dumps(record, sort_keys=True))
    assert snapshot.business() == before


def test_the_same_key_with_other_content_is_an_error_unless_the_caller_differs(load):
    first = older.record(body={"n": 1})
    other = first | {"body": {"n": True}}
    with pytest.raises(CommandError, match="Line 2, field body: Line 1 has the same key"):
        load(lines(first, other))
    load(lines(first))
    with pytest.raises(CommandError, match="Line 1, field receipt: Old system payment"):
        load(lines(first | {"receipt": older.receipt()}))
    assert "1 new" in load(lines(other | {"caller": "another"}))


def test_the_body_keeps_its_own_spelling_and_nothing_is_filled_in(load):
    body = '{ "z": 600.10,"a":"\\u00e9", "body": 1e2 }'
    load(lines(older.record(body=0, record_version=1)).replace('"body": 0', f'"body" : {body}'))

    kept = OlderCommand.objects.get()
    assert (kept.body, kept.record_version, kept.headers, kept.path) == (body, "1", [], "")
    with pytest.raises(DatabaseError), make.past_the_guards():
        OlderCommand.objects.update(body="{}")


def test_values_that_another_program_has_respelled_are_the_same(load):
    record = older.record(actor="Zo\u00eb", record_version=2, receipt=older.receipt(600))
    load(lines(record).replace('"amount": 600', '"amount": 6E+2'))
    assert OlderCommand.objects.get().receipts[0].amount == 600

    respelled = {"actor": "Zoe\u0308", "record_version": 2.0, "direction": "\uff33ent\u200b"}
    assert "0 new, 1 unchanged" in load(lines(record | respelled))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_reads_the_same_however_it_was_saved(load, encoding):
    records = [older.record(actor="Zoë\u2028B") for _ in range(2)]
    load(lines(*records, end="\r\n \r\n").encode(encoding))
    assert [each.actor for each in OlderCommand.objects.all()] == ["Zoë\u2028B"] * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"key": None}, "field key: It is missing"),
        ({"direction": "out"}, "field direction: It must be"),
        ({"time": "2026-03-31T14:05:00"}, "field time: Give a date and time with its offset"),
        ({"reference": "A-1"}, "field reference: It names no month"),
        ({"reciept": {}}, "field reciept: There is no such field"),
        ({"receipt": {"id": 7}}, "field receipt: Give its HTTP status"),
        ({"receipt": {"status": None, "body": {}}}, "field receipt: Its status must be"),
        ({"path": "/api/../x"}, "field path: Give a path"),
        ({"headers": {"Idempotency-Key": "x"}}, "field headers: Idempotency-Key is not the same"),
        ({"body": {"headers": {"Authorization": TOKEN}}}, "field body: It holds what looks like"),
        ({"body": json.loads("[" * 20 + "]" * 20)}, "nested more than 16 deep"),
        ({"body": "x" * 70_000}, "longer than 64 KB"),
        ({"actor": "a\0"}, "cannot hold NUL"),
    ],
)
def test_one_bad_line_is_named_and_stops_the_whole_file(load, change, message):
    with pytest.raises(CommandError, match=f"^Line 3.*{message}") as refused:
        load(lines(older.record(), older.record(**change), end="\n\n"))
    assert "SECRET" not in str(refused.value)
    assert not OlderCommand.objects.exists()


def test_a_file_of_another_shape_is_told_what_it_is(load, monkeypatch):
    monkeypatch.setattr(importing, "MAX_COMMANDS", 2)
    for content, message in [
        (json.dumps([older.record()]), "This is a JSON array"),
        (json.dumps(older.record(), indent=2), "spread over lines"),
        ("\n", "The file is empty"),
        ("key,caller\n", "Line 1: This is not JSON"),
        (lines(older.record(), older.record(actor="Zoë")).encode("cp1252"), "Line 2: .* not UTF-8"),
        (lines(*(older.record() for _ in range(3))), "more than 2 commands"),
    ]:
        with pytest.raises(CommandError, match=message):
            load(content)


def test_credential_headers_are_left_out_and_named(load):
    headers = {"authorization": "SECRET", "X-Api-Key": "SECRET", "X-Who": TOKEN, "X-Run": "7"}
    assert "credentials: X-Api-Key, X-Who, authorization" in load(
        lines(older.record(headers=headers))
    )
    assert OlderCommand.objects.get().headers == [["X-Run", "7"]]
