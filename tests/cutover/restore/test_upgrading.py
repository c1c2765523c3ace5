"""An installation that version 0.1.0 left in the middle of its work must carry on in this one.

That version wrote the files in `first_release_in_use/`, so never write them again. The agency in
them is as of June 16, 2025, with email live and no worker running:

- SUBMITTED has findings that await approval.
- The notices of NOTIFIED-1, NOTIFIED-2 and AMENDED are waiting to be sent.
- AMENDED was raised from 600.00 to 700.00 from May, and is queued for recalculation.
- A supervisor has started a sweep that suspends SWEPT. UNWARNED is overdue, and is owed a warning.
- uploaded.csv is to be checked and confirmed.csv imported. The job of abandoned.csv was lost.
- A rehearsal has asked for a journal check, a partner has a hold, and a form was left open.
- One job of each periodic task is queued.
"""

import gzip
import hashlib
import inspect
import subprocess
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.db.migrations.loader import MigrationLoader
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from cutover.releases.models import JournalRun
from deliveries.hold_api.models import Hold
from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement
from reviews.casework.models import Review
from reviews.payments.models import Payment
from reviews.sweep.models import Run, Skip
from tests.support import make
from tests.support.desk import Desk
from tests.support.installations import output
from tests.support.races import wait_until
from workbench.authority.models import Capability, Office
from workbench.imports.models import Upload
from workbench.runtime.postgres_programs import program
from workbench.seals.models import Seal

FROZEN = Path(__file__).with_name("first_release_in_use")
KEY = "tests-journal" * 5
TASKS = {
    "cutover.tasks.alert_owners",
    "cutover.tasks.verify_journal",
    "deliveries.holds.tasks.expire_holds",
    "payments.drain",
    "payments.monthly",
    "reviews.reminders.tasks.remind",
    "reviews.sweep.tasks.execute_sweep",
    "reviews.sweep.tasks.sweep",
    "seals.seal",
    "workbench.authority.tasks.tidy",
    "workbench.imports.tasks.fail_abandoned_uploads",
    "workbench.imports.tasks.process_upload",
}
WAITING_NOTICES = [
    "The amount of your Guardianship agreement AMENDED has changed",
    "Your Guardianship agreement NOTIFIED-1 continues",
    "Your Guardianship agreement NOTIFIED-2 continues",
]


@pytest.fixture
def backup(processes, settings, tmp_path):
    processes.environment["WORKBENCH_JOURNAL_KEY"] = settings.JOURNAL_KEY = KEY
    path = tmp_path / "agency.backup"
    path.write_bytes(gzip.decompress((FROZEN / "agency.backup.gz").read_bytes()))
    return path


@pytest.fixture
def old_database(spare, backup):
    """The database as that version left it. `workbench restore` would pause it and end its jobs."""
    spare.sql("CREATE EXTENSION pg_trgm")
    options = ["--no-owner", "--no-privileges", "--schema=public", "--single-transaction"]
    with ZipFile(backup) as zipped:
        subprocess.run(
            [program("pg_restore"), *options, f"--dbname={spare.url}"],
            input=zipped.read("database.dump"),
            check=True,
        )
    # A sweep counts as crashed once its lease runs out, which it has not at a prompt upgrade.
    spare.sql(
        "SET workbench.action = 'install';"
        "UPDATE sweep_run SET lease_ends_at = now() + interval '1 hour'"
    )
    return spare


def verify_against_the_old_seal(database):
    verified = output(database.run("verify", "--seal", FROZEN / "seal.json"))
    assert "still holds the saved seal 1" in verified


def agreement(reference):
    return Agreement.objects.get(case__reference=reference)


def effects_of_the_jobs():
    payments = Payment.objects.filter(agreement=agreement("AMENDED")).exclude(state="void")
    return {
        "checked": Upload.objects.get(file__name="uploaded.csv").state == "ready",
        "imported": Office.objects.filter(code="CONFIRMED").exists(),
        "gave up": Upload.objects.get(file__name="abandoned.csv").state == "failed",
        "recalculated": payments.get(month=date(2025, 5, 1)).amount == 700,
        "opened this month": payments.filter(month=make.today().replace(day=1)).exists(),
        "suspended": agreement("SWEPT").status == "suspended",
        # The daily sweep waits for its next turn if the supervisor's is still executing.
        "took the daily turn": Run.objects.filter(office=None).exists() or Skip.objects.exists(),
        "warned": Delivery.objects.filter(case__reference="UNWARNED").exists(),
        "expired the hold": Hold.objects.get().state == "expired",
        "checked the journal": JournalRun.objects.filter(faults=[], entries__gt=0).exists(),
        "sealed": Seal.objects.count() > 1,
        "forgot the form": not Capability.objects.filter(outcome__isnull=True).exists(),
    }


@pytest.mark.slow
def test_it_upgrades_verifies_and_finishes_its_work(old_database, processes, mail):
    assert "Run `workbench init`" in old_database.run("status").stderr

    assert "The database is up to date" in output(old_database.run("init"))

    verify_against_the_old_seal(old_database)
    old_database.move_in()
    queued = dict(ProcrastinateJob.objects.filter(status="todo").values_list("pk", "task_name"))
    assert set(queued.values()) == TASKS
    assert not any(effects_of_the_jobs().values())

    worker = processes.start("worker", EMAIL_URL=mail.url)
    jobs = ProcrastinateJob.objects.filter(pk__in=queued)
    for pk in queued:
        wait_until(lambda pk=pk: not jobs.filter(pk=pk, status__in=["todo", "doing"]).exists())

    assert not jobs.all(), "A worker deletes the jobs that succeed."
    assert [effect for effect, is_seen in effects_of_the_jobs().items() if not is_seen] == []

    review = Review.objects.get(agreement=agreement("SUBMITTED"), kind="renewal")
    Desk("supervisor").do("review.approve", review)

    unsent = Delivery.objects.filter(channel="email", state__in=["prepared", "sending"])
    wait_until(lambda: not unsent.exists())
    worker.terminate()
    assert worker.wait() == 0
    subjects = [message["Subject"] for message in mail.received]
    for subject in (*WAITING_NOTICES, "Your Guardianship agreement SUBMITTED continues"):
        assert subjects.count(subject) == 1
    sent = Delivery.objects.filter(channel="email")
    # It keeps its words. The other two give a renewal as due on a day that has since passed.
    assert "give the reference AMENDED" in sent.get(kind="amended").body
    continued = sent.filter(kind="continued", obstacle="")
    assert "was due on" in continued.get(case__reference="NOTIFIED-1").body
    assert "Your office is" in continued.get(case__reference="SUBMITTED").body
    verify_against_the_old_seal(old_database)


@pytest.mark.slow
def test_its_backup_restores_with_no_job_or_notice_left_to_repeat(spare, backup):
    assert "Restored, and paused" in output(spare.run("restore", backup))

    verify_against_the_old_seal(spare)
    spare.move_in()
    assert list(ProcrastinateJob.objects.values_list("task_name", flat=True)) == [
        "cutover.tasks.verify_journal"  # The restore's own.
    ]
    notices = Delivery.objects.filter(subject__in=WAITING_NOTICES)
    assert [notice.state for notice in notices] == ["unknown"] * 3
    assert Review.objects.get(agreement=agreement("SUBMITTED"), kind="renewal").awaits_approval


def test_every_released_migration_is_here_unchanged():
    sources = {
        key: Path(inspect.getfile(type(migration))).read_bytes()
        for key, migration in MigrationLoader(None).disk_migrations.items()
    }
    here = {
        f"{hashlib.sha256(source).hexdigest()} {label} {name}"
        for (label, name), source in sources.items()
    }
    released = set((FROZEN / "migrations.txt").read_text().splitlines())
    assert len(released) == 32
    assert released - here == set()


def test_every_released_job_name_is_still_registered():
    app.perform_import_paths()
    assert TASKS - set(app.tasks) == set()
