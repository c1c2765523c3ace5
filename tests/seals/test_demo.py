"""Each demo is made in a process of its own, on an empty database."""

import subprocess
import sys

import psycopg
import pytest

from tests.support.processes import ROOT
from workbench.runtime.cluster import private_database

MAKE = """
import dataclasses, sys, django
django.setup()
from workbench.authority import policy
from workbench.site import installation
from workbench.site.demo import caseload, seeding
installation.migrate()
installation.install(policy.default_text(time_zone="America/New_York", currency="USD"))
size = dataclasses.replace(caseload.SIZES["small"], entries=int(sys.argv[1]))
seeding.seed(size, password="a long test password")
"""
SCHEMA = """
    SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' AND tablename = 'journal_entry'
    UNION ALL SELECT conname FROM pg_constraint WHERE contype = 'f'
    UNION ALL SELECT tgname FROM pg_trigger WHERE tgenabled = 'O' AND NOT tgisinternal ORDER BY 1
"""
OUT_OF_ORDER = """
    SELECT count(*) FROM (SELECT at, lag(at) OVER (ORDER BY id) FROM journal_entry) AS pairs
    WHERE at < lag
"""
WITHOUT_A_REVIEW = """
    SELECT count(*) FROM journal_entry AS entry
    LEFT JOIN reviews_review AS review ON (review.id, agreement_id) = (subject_id, case_id)
    WHERE subject_type = 'review' AND review.id IS NULL
"""


@pytest.mark.parametrize("history", [0, 9000])
def test_a_new_demo_is_sealed_and_verifies(processes, database_url, tmp_path, history):
    with private_database(tmp_path / "demo") as url:
        environment = processes.environment | {"DATABASE_URL": url}
        subprocess.run(
            [sys.executable, "-c", MAKE, str(history)], env=environment, cwd=ROOT, check=True
        )
        ran = processes.run("verify", DATABASE_URL=url)
        assert (ran.returncode, "(not yet sealed: 0)" in ran.stdout) == (0, True), ran.stdout
        with psycopg.connect(url) as demo, psycopg.connect(database_url) as usual:
            assert demo.execute(SCHEMA).fetchall() == usual.execute(SCHEMA).fetchall()
            for faults in (OUT_OF_ORDER, WITHOUT_A_REVIEW):
                assert demo.execute(faults).fetchone() == (0,)
            old = "SELECT count(*) FROM journal_entry WHERE at < now() - interval '1 day'"
            assert 0.9 * history <= demo.execute(old).fetchone()[0] <= 1.1 * history
