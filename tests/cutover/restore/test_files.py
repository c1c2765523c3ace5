"""The two commands, as the host runs them."""

import json
import os
import stat
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import psycopg
import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from cutover.restore.models import Restore
from reviews.agreements.models import Agreement
from tests.support import make, payments, restores
from tests.support.accounts import signed_in_as, with_password
from tests.support.desk import Desk, text
from tests.support.installations import data_of, family_of, new_machine, output
from tests.support.races import in_background, wait_until
from workbench.authority.models import KeptFile
from workbench.runtime.backups import BackupError, archive, programs
from workbench.runtime.postgres_programs import program

GATE = "SELECT paused FROM authority_gate"
EVERY_KIND = """
    CREATE TABLE extra (a serial, b int) PARTITION BY RANGE (b);
    CREATE TABLE "Extra part" PARTITION OF extra DEFAULT;
    CREATE STATISTICS extra_mix ON a, b FROM extra;
    CREATE SEQUENCE extra_count;
    CREATE VIEW extra_view AS SELECT * FROM extra;
    CREATE MATERIALIZED VIEW extra_copy AS SELECT 1 AS one;
    CREATE TYPE extra_pair AS (a int, b int);
    CREATE TYPE extra_choice AS ENUM ('a');
    CREATE TYPE extra_span AS RANGE (subtype = float8);
    CREATE DOMAIN extra_domain AS int;
    CREATE FUNCTION extra_function(extra_pair) RETURNS int RETURN 1;
    CREATE PROCEDURE extra_procedure(OUT a int) LANGUAGE sql AS 'SELECT 1';
    CREATE AGGREGATE extra_total(*) (sfunc = int8inc, stype = int8, initcond = 0);
    CREATE AGGREGATE extra_sum(int) (sfunc = int4pl, stype = int);
    CREATE OPERATOR !! (rightarg = extra_pair, function = extra_function);
    CREATE COLLATION extra_order FROM "C";
    CREATE CONVERSION extra_conversion FOR 'LATIN1' TO 'UTF8' FROM iso8859_1_to_utf8;
    CREATE TEXT SEARCH DICTIONARY extra_words (template = simple);
    CREATE TEXT SEARCH CONFIGURATION extra_search (copy = simple);
"""
OBJECTS = """
    SELECT object.type, object.identity
    FROM pg_depend, pg_identify_object(classid, objid, 0) AS object
    WHERE (refclassid, refobjid) = ('pg_namespace'::regclass, 'public'::regnamespace)
"""


def refusal(finished):
    assert finished.returncode, finished.stdout
    assert "Traceback" not in finished.stderr
    return finished.stderr


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def rewritten(file, change=lambda dump: dump, **facts):
    """A backup that the key vouches for, with other contents."""
    with archive.verified(file, settings.JOURNAL_KEY) as backup:
        dump = change(b"".join(backup.dump()))
        facts = backup.manifest.model_dump(exclude={"format", "key_id", "digest"}) | facts
    with (path := file.with_suffix(".other")).open("wb") as other:
        archive.write(other, [dump], key=settings.JOURNAL_KEY, **facts)
    return path


def test_a_backup_under_load_holds_one_moment(back_up, spare):
    (agreement,) = payments.calculated()
    done = threading.Event()

    def work():
        while not done.is_set():
            payments.amend(make.agreement(), "650.00")
            payments.jobs.catch_up()

    working = in_background(work)
    wait_until(lambda: Agreement.objects.count() > 2)
    file = back_up()
    seen = Agreement.objects.count()
    wait_until(lambda: Agreement.objects.count() > seen)
    done.set()
    working.result()
    all_made = Agreement.objects.count()

    output(spare.run("restore", file))
    output(spare.run("verify"))
    spare.move_in()
    assert 2 < Agreement.objects.count() < all_made
    assert payments.payment(agreement).amount == 600


@pytest.mark.slow
def test_a_lost_machine_comes_back_from_its_backup_and_its_key_file(tmp_path):
    for name in ("old", "new", "vault", "backups"):
        (tmp_path / name).mkdir()
    key_file = tmp_path / "vault/keys"
    with new_machine(tmp_path / "old") as old, new_machine(tmp_path / "new") as new:
        output(old.run("init", "--time-zone", "UTC", "--currency", "USD"))
        output(old.run("pause", "--reason", "An upgrade"))
        assert "backup --keys KEYFILE" in old.run("backup", tmp_path / "first").stderr
        assert "would be lost with it" in refusal(old.run("backup", "--keys", data_of(old) / "k"))
        taken = old.run("backup", tmp_path / "backups", "--keys", key_file)
        assert (taken.returncode, taken.stderr) == (0, "")
        (file,) = (tmp_path / "backups").iterdir()
        key = (data_of(old) / "keys/journal").read_text()
        assert (mode(file), mode(key_file)) == (0o600, 0o600)
        assert key.encode() not in file.read_bytes()

        assert "key file with --keys" in refusal(new.run("restore", file))
        assert "is whole" in output(new.run("restore", file, "--keys", key_file, "--check"))
        assert not data_of(new).exists()
        (data_of(new) / "keys").mkdir(parents=True)
        (data_of(new) / "keys/journal").write_text("an earlier key" * 3)
        assert "as Release 2" in output(new.run("restore", file, "--keys", key_file))
        assert json.loads(output(new.run("status", "--json")))["gate"] == "paused"
        assert (data_of(new) / "keys/journal").read_text() == key
        assert "an earlier key" in next(data_of(new).glob("keys/displaced-*")).read_text()
        assert not (data_of(new) / "postgres/postmaster.pid").exists()


def test_a_backup_is_replaced_only_when_told_and_only_by_a_good_one(processes, back_up, tmp_path):
    file = back_up()
    good = file.read_bytes()
    assert "already exists" in refusal(processes.run("backup", file))

    broken = tmp_path / "bin/pg_dump"
    broken.parent.mkdir()
    broken.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exec {program("pg_dump")} "$@"\n'
        f'{program("pg_dump")} "$@" 2>/dev/null | head -c 100000\n'
    )
    broken.chmod(0o700)
    path = f"{broken.parent}:{os.environ['PATH']}"
    assert "pg_restore failed" in refusal(processes.run("backup", file, "--replace", PATH=path))
    assert file.read_bytes() == good
    assert not list(tmp_path.glob("*.partial"))

    with (
        (theirs := tmp_path / "theirs").open("wb") as other,
        archive.verified(file, settings.JOURNAL_KEY) as ours,
    ):
        facts = ours.manifest.model_dump(exclude={"format", "key_id", "digest"})
        archive.write(other, ours.dump(), key="another key", **facts)
    assert "another installation" in refusal(processes.run("backup", theirs, "--replace"))
    output(processes.run("backup", file, "--replace"))
    assert file.read_bytes() != good


def test_a_password_reaches_postgres_programs_by_the_environment_alone(tmp_path):
    (script := tmp_path / "program").write_text('#!/bin/sh\necho "$@"; echo "$PGPASSWORD"\n')
    script.chmod(0o700)
    url = "postgresql://someone:p%40ss@127.0.0.1/name?sslmode=require"
    with programs.running(script, url=url, stdout=-1) as process:
        arguments, password = process.stdout.read().decode().splitlines()
    assert (password, "p@ss" in arguments, "p%40ss" in arguments) == ("p@ss", False, False)
    assert "sslmode=require" in arguments


def test_no_cut_or_changed_byte_goes_unnoticed(back_up):
    file = back_up()
    good, bad = file.read_bytes(), file.with_suffix(".bad")
    with archive.verified(file, settings.JOURNAL_KEY) as backup:
        whole = backup.manifest, b"".join(backup.dump())
    places = [*range(80), *range(80, len(good), 9973), *range(len(good) - 400, len(good))]
    for place in places:
        flipped = good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :]
        for spoiled in (good[:place], flipped):
            bad.write_bytes(spoiled)
            try:
                with archive.verified(bad, settings.JOURNAL_KEY) as backup:
                    # Some bytes of a ZIP, such as its dates, mean nothing.
                    assert (backup.manifest, b"".join(backup.dump())) == whole
            except BackupError:
                continue


def test_each_refusal_leaves_the_installation_as_it_was(back_up, spare, tmp_path, database_url):
    file = back_up()
    output(spare.run("restore", file))
    spare.sql("CREATE TABLE since_the_backup (id int GENERATED ALWAYS AS IDENTITY)")
    with psycopg.connect(database_url, dbname="spare") as owner:
        # As after a vacuum, the catalogue now lists the sequence before its table.
        owner.execute(
            "UPDATE pg_depend SET objid = objid WHERE objid = 'since_the_backup'::regclass"
        )
    before = spare.tables()

    def refused(path, *options, **environment):
        said = refusal(spare.run("restore", path, *options, **environment))
        assert spare.tables() == before
        return said

    assert "Give --replace" in refused(file)
    assert "No such file" in refused(tmp_path / "nothing", "--discard")
    (cut := tmp_path / "cut").write_bytes(file.read_bytes()[:-1000])
    assert "damaged or cut short" in refused(cut, "--discard")
    with ZipFile(file) as real, ZipFile(forged := tmp_path / "forged", "w") as forgery:
        for name in real.namelist():
            forgery.writestr(name, real.read(name) + b" " * (name == archive.DUMP))
    assert "was altered" in refused(forged, "--discard")
    assert "not the one here" in refused(file, "--discard", WORKBENCH_JOURNAL_KEY="another" * 6)
    newer = rewritten(file, migrations=[("reviews", "9999_later")])
    assert "newer version" in refused(newer, "--discard")
    assert "PostgreSQL 99" in refused(rewritten(file, server_version=99), "--discard")
    half = rewritten(file, lambda dump: dump[:-3000])
    assert " failed: " in refused(half, "--discard")
    with psycopg.connect(spare.url):
        assert "Other processes are using" in refused(file, "--discard")

    kept = output(spare.run("restore", file, "--replace")).splitlines()[0].split()[-1].rstrip(".")
    assert spare.tables() == before - {"since_the_backup"}
    output(spare.run("restore", kept, "--discard"))
    assert spare.tables() == before


def test_a_restore_replaces_every_kind_of_object(back_up, spare, database_url):
    file = back_up()
    with psycopg.connect(database_url) as original:
        backed_up = set(original.execute(OBJECTS))
    assert ("statistics object", "public.review_mix") in backed_up
    output(spare.run("restore", file))
    spare.sql(EVERY_KIND)

    output(spare.run("restore", file, "--replace"))
    assert set(spare.sql(OBJECTS)) == backed_up


def test_another_programs_database_is_never_replaced(back_up, spare):
    spare.sql("CREATE TABLE theirs ()")
    assert "another program's tables" in refusal(spare.run("restore", back_up(), "--discard"))
    assert spare.tables() == {"theirs"}


@pytest.mark.slow
def test_an_older_backup_is_migrated(back_up, spare, tmp_path):
    output(spare.run("restore", back_up()))
    output(spare.run("migrate", "restore", "zero", "-v0"))
    assert "restore_restore" not in spare.tables()
    output(spare.run("backup", tmp_path / "older"))
    output(spare.run("restore", tmp_path / "older", "--discard"))
    assert spare.sql("SELECT count(*) FROM restore_restore") == [(1,)]


@pytest.mark.slow
@pytest.mark.parametrize("step", ["psql", "finish_restore"])
def test_a_restore_that_is_killed_leaves_no_open_copy(processes, back_up, spare, step):
    restoring = processes.start("restore", back_up(), DATABASE_URL=spare.url)

    def has_reached_it():
        assert restoring.poll() is None, processes.log
        for pid in family_of(restoring.pid):
            try:
                with open(f"/proc/{pid}/cmdline") as file:
                    line = file.read()
            except OSError:
                continue
            if step in line and "--version" not in line:
                return True
        return False

    while not has_reached_it():
        pass
    for pid in family_of(restoring.pid):
        os.kill(pid, 9)
    if step == "psql":
        assert spare.tables() == set()
        return
    assert spare.sql(GATE) == [(True,)]
    assert "restore --finish" in refusal(spare.run("worker"))
    assert "Restored, and paused" in output(spare.run("restore", "--finish"))
    assert "No restore is waiting" in refusal(spare.run("restore", "--finish"))


def test_a_failover_pauses_at_once_and_is_finished_when_the_processes_are_stopped(back_up, spare):
    output(spare.run("restore", back_up()))
    spare.move_in()
    restores.allow()
    restores.reopen(Restore.under_way())
    release = make.pause()
    since = datetime.now(UTC) - timedelta(minutes=5)
    assert "with its offset" in refusal(spare.run("restore", "--recovered-to", "2020-01-01 10:00"))
    assert "is paused, but" in refusal(spare.run("restore", "--recovered-to", since.isoformat()))
    assert signed_in_as(with_password("release")) is None
    restores.allow(["release"])
    assert "restore --finish" in text(Desk("release").get("/cutover/", follow=True))

    spare.move_in()
    output(spare.run("restore", "--finish"))
    restore = Restore.under_way()
    assert (restore.since, restore.pk) == (since, release.pk + 1)


def test_a_backup_holds_nothing_of_a_form_that_was_not_sent(agency, back_up):
    form = Desk("caseworker").open("review.submit", make.review())
    form.send(attachments=[SimpleUploadedFile("visit.txt", b"Chosen by mistake")])
    session = form.desk.client.session.session_key
    assert KeptFile.objects.exists()

    with archive.verified(back_up(), settings.JOURNAL_KEY) as backup:
        dump = b"".join(backup.dump())
    sql = subprocess.check_output([program("pg_restore"), "--file=-"], input=dump)

    assert b"Example Road" in sql
    assert session.encode() not in sql
    assert b"Chosen by mistake".hex().encode() not in sql
