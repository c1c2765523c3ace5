"""Each demo is made in a process of its own, on an empty database."""

import subprocess
import sys

import psycopg
import pytest

from tests.support.processes import ROOT
from workbench.runtime.cluster import private_database

MAKE = """
import sys, django
django.setup()
from benchmarks.agency import import_with_history
from workbench.installation import installing
from workbench.authority import policy
from workbench.demo import caseload, schema, seeding
schema.create()
installing.install(policy.default_text(time_zone="America/New_York", currency="USD"))
import_with_history(caseload.SIZES["small"], int(sys.argv[1]))
seeding.add_casework(seed=1, hashed_password="!")
"""
# Apart from what does not matter: names, the spelling of casts, the width of unused ids, and the
# functions that a removed trigger leaves behind.
SCHEMA = """
    SELECT regexp_replace(indexdef, 'INDEX .* ON|::text|[][()]', '', 'g')
        FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT concat_ws(' ', conrelid::regclass, pg_get_constraintdef(oid)) FROM pg_constraint
    UNION SELECT concat(pg_get_triggerdef(oid), tgenabled) FROM pg_trigger WHERE NOT tgisinternal
    UNION SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
        AND (proname !~ '^pgtrigger_' OR oid IN (SELECT tgfoid FROM pg_trigger))
    UNION SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default,
            character_maximum_length, collation_name, generation_expression)
        FROM information_schema.columns WHERE table_schema = 'public' AND table_name !~ '^auth_'
    UNION SELECT concat(app, name) FROM django_migrations
    UNION SELECT codename FROM auth_permission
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


@pytest.mark.slow
@pytest.mark.parametrize("history", [0, 9000])
def test_a_new_demo_has_the_usual_schema_and_is_sealed_and_verifies(
    processes, database_url, tmp_path, history
):
    with private_database(tmp_path / "demo") as url:
        environment = processes.environment | {"DATABASE_URL": url}
        subprocess.run(
            [sys.executable, "-c", MAKE, str(history)], env=environment, cwd=ROOT, check=True
        )
        ran = processes.run("verify", DATABASE_URL=url)
        assert (ran.returncode, "(not yet sealed: 0)" in ran.stdout) == (0, True), ran.stdout
        with psycopg.connect(url) as demo, psycopg.connect(database_url) as usual:
            assert set(demo.execute(SCHEMA)) ^ set(usual.execute(SCHEMA)) == set()
            for faults in (OUT_OF_ORDER, WITHOUT_A_REVIEW):
                assert demo.execute(faults).fetchone() == (0,)
            old = "SELECT count(*) FROM journal_entry WHERE at < now() - interval '1 day'"
            assert 0.9 * history <= demo.execute(old).fetchone()[0] <= 1.1 * history
