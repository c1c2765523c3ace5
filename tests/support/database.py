"""The tests' PostgreSQL cluster, copied from one that is migrated only when a migration changes."""

import fcntl
import hashlib
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg
from django.db import connection
from psycopg.conninfo import conninfo_to_dict

from tests.support.processes import ROOT
from tests.support.races import wait_until
from workbench.installation import installing
from workbench.runtime.cluster import private_database
from workbench.runtime.postgres_programs import program

PACKAGES = ("workbench", "deliveries", "reviews", "cutover")
TEMPLATE = "migrated"  # A database in the cluster that stays empty, for tests to copy.


@contextmanager
def connected(data_dir):
    """Run the cluster in this directory, point Django at it, and yield its URL."""
    with private_database(data_dir) as url:
        parts = conninfo_to_dict(url)
        connection.settings_dict.update(
            NAME=parts["dbname"], USER=parts["user"], HOST=parts["host"], PORT=parts["port"]
        )
        try:
            yield url
        finally:
            connection.close()
            connection.close_pool()


def migrated(*, cache):
    """Return the directory of a stopped, migrated cluster, which is made if the cache lacks it."""
    kept = cache / _schema_digest()
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            for outdated in cache.glob("*/"):
                shutil.rmtree(outdated)
            with connected(cache / "draft") as url:
                set_fsync("off")
                installing.migrate()
                connection.close()
                connection.close_pool()
                with psycopg.connect(url, dbname="postgres", autocommit=True) as server:
                    server.execute(f"CREATE DATABASE {TEMPLATE} TEMPLATE workbench")
            (cache / "draft").rename(kept)
    return kept / "postgres"


def set_fsync(value):
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER SYSTEM SET fsync = {value}")
        cursor.execute("SELECT pg_reload_conf()")
        wait_until(lambda: cursor.execute("SHOW fsync").fetchone() == (value,))


def _schema_digest():
    """Return a digest of the migrations, the libraries' versions and the server's own set-up."""
    patterns = ("**/migrations/*.py", "**/postgres_server.py")
    sources = [path for each in PACKAGES for p in patterns for path in (ROOT / each).glob(p)]
    digest = hashlib.sha256(subprocess.check_output([program("postgres"), "--version"]))
    for path in [Path(__file__), ROOT / "constraints.txt", *sorted(sources)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
