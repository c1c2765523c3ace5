"""Honest journals, however their writers interleave."""

import subprocess
import sys
from contextlib import ExitStack
from random import Random

import pytest
from django.utils import timezone

from tests.support import make
from tests.support.processes import ROOT
from tests.support.races import at_once, other_connection, wait_until
from tests.support.seals import as_owner, entries, found, sealed
from workbench.journal.models import Entry
from workbench.journal.signing import SIGNED, signer
from workbench.runtime.cluster import private_database
from workbench.runtime.postgres_programs import program
from workbench.seals import sealing
from workbench.seals.models import Seal
from workbench.seals.verifying import verify

INSERT = f"INSERT INTO journal_entry ({', '.join(SIGNED)}, mac) VALUES ({', '.join(['%s'] * 11)})"


def write_on(other):
    """One more entry in that connection's open transaction. Gives its id."""
    other.execute("SET LOCAL workbench.action = 'export'")
    (pk,) = other.execute(
        "SELECT nextval(pg_get_serial_sequence('journal_entry', 'id'))"
    ).fetchone()
    values = (pk, timezone.now(), "export", "", None, None, None, None, "", "{}")
    other.execute(INSERT, (*values, signer()(values)))
    return pk


def sealed_ids():
    every = Seal.objects.values_list("spans", flat=True)
    return sorted(pk for each in every for first, last in each for pk in range(first, last + 1))


def journalled_ids():
    return list(Entry.objects.order_by("pk").values_list("pk", flat=True))


def settle():
    """Earlier tests used ids up, which the first seal awaits and the second gives up on."""
    for _ in range(2):
        entries(1)
        sealing.seal()


def test_nothing_new_needs_no_seal(agency):
    assert sealed() == sealed()
    assert Seal.objects.count() == 1


def test_a_long_transaction_holds_nobody_back_and_is_sealed_when_it_commits(agency):
    settle()
    with other_connection() as importer:
        held = write_on(importer)
        for _ in range(3):
            (quick,) = entries(1)
            assert (sealed().spans, sealed().awaited) == ([[quick, quick]], [[held, held]])
        assert found() == []
    assert (verify().unsealed, found()) == (1, [])
    assert (sealed().spans, sealed().awaited) == ([[held, held]], [])
    as_owner(f"DELETE FROM journal_entry WHERE id = {held}")
    assert found() == [("entry_removed", "entry", held)]


def test_an_id_that_was_rolled_back_is_awaited_no_longer(agency):
    settle()
    with other_connection() as other:
        skipped = write_on(other)
        entries(1)
        assert sealed().awaited == [[skipped, skipped]]
        other.rollback()
    entries(1)
    assert (sealed().awaited, found()) == ([], [])


@pytest.mark.parametrize("seed", range(4))
def test_in_any_order_of_commits_each_entry_is_sealed_once_and_its_loss_shows(agency, seed):
    random, mark = Random(seed), ""
    with ExitStack() as stack:
        writers = [stack.enter_context(other_connection()) for _ in range(4)]
        for _ in range(150):
            writer, roll = random.choice(writers), random.random()
            if roll < 0.45:
                write_on(writer)
            elif roll < 0.7:
                writer.commit()
            elif roll < 0.78:
                writer.rollback()
            elif roll < 0.93:
                sealing.seal()
                assert sealed_ids() == journalled_ids()
            else:
                reports = verify(), verify(since=mark)
                assert [report.findings for report in reports] == [[], []]
                assert {r.unsealed for r in reports} == {len(journalled_ids()) - len(sealed_ids())}
                mark = reports[1].mark
    sealing.seal()
    assert (sealed_ids(), found()) == (journalled_ids(), [])
    lost = random.choice(journalled_ids()[-30:])
    as_owner(f"DELETE FROM journal_entry WHERE id = {lost}")
    assert found() == [("entry_removed", "entry", lost)]


def test_taking_spans_away_agrees_with_sets():
    random = Random(1)

    def some():
        ends = sorted(random.sample(range(30), 2 * random.randrange(6)))
        return list(zip(ends[::2], [end - 1 for end in ends[1::2]], strict=True))

    def ids(runs):
        return [pk for first, last in runs for pk in range(first, last + 1)]

    for whole, taken in ((some(), some()) for _ in range(500)):
        assert ids(sealing.spans_without(whole, taken)) == sorted({*ids(whole)} - {*ids(taken)})


@pytest.mark.slow
def test_eight_writers_and_two_sealers_always_verify(processes):
    command = [sys.executable, "-m", "tests.support.scribe"]
    writers = [
        subprocess.Popen([*command, str(each.pk), "25"], env=processes.environment, cwd=ROOT)
        for each in make.agreements(8)
    ]
    try:
        while any(writer.poll() is None for writer in writers):
            *_, faults = at_once(sealing.seal, sealing.seal, found)
            assert faults == []
    finally:
        for writer in writers:
            writer.kill()
    assert [writer.wait() for writer in writers] == [0] * 8
    sealing.seal()
    assert Entry.objects.filter(action="agreement.amend").count() == 8 * 20
    assert (sealed_ids(), found()) == (journalled_ids(), [])
    assert Seal.objects.exclude(awaited=[]).exists()


def test_the_worker_seals_during_a_pause(processes):
    make.pause()
    processes.start("worker")
    wait_until(lambda: sealed_ids() == journalled_ids())


def test_seals_hold_in_a_dump_restored_into_another_cluster(processes, database_url, tmp_path):
    make.notice()
    dump, kept = tmp_path / "dump.sql", tmp_path / "kept.json"
    with other_connection() as unfinished:
        write_on(unfinished)
        entries(1)
        kept.write_text(sealing.seal_to_text(sealed()))
        entries(1)
        subprocess.run([program("pg_dump"), "-N", "snapshot", "-f", dump, database_url], check=True)
    with private_database(tmp_path / "other") as url:
        restore = [program("psql"), "-q1", "-v", "ON_ERROR_STOP=1", "-f", dump, url]
        subprocess.run(restore, check=True, capture_output=True)
        later = sealing.seal_from_text(processes.run("seal", DATABASE_URL=url).stdout)
        ran = processes.run("verify", "--seal", kept, DATABASE_URL=url)
    assert (later.number, later.awaited) == (2, [])
    assert "(not yet sealed: 0), seals 2" in ran.stdout
    assert ran.returncode == 0
