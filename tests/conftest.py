"""Tests commit for real, on a private PostgreSQL cluster that is put back before each one."""

import gc
import os
import shutil

import pytest
from django.db import connection
from django.test import override_settings
from hypothesis import settings

from tests import matrix
from tests.support import cast, database, snapshot
from tests.support.browser import chromium, launched, window  # noqa: F401
from tests.support.installations import data_of, new_machine
from tests.support.mail import MailServer
from tests.support.processes import Processes

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
gc.set_threshold(20_000)

MOST_WORKERS = 8


def pytest_xdist_auto_num_workers():
    """Use one more worker than there are cores, because tests spend some of their time waiting."""
    return min(os.cpu_count() + 1, MOST_WORKERS)


def pytest_collection_modifyitems(items):
    """Put the tests of one page or action of the matrix together, since they share its set-up."""
    groups = {}
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        name = str(given.get("code") or given.get("name"))
        is_shared = name in matrix.ACTIONS or name in matrix.PAGES
        groups.setdefault(name if is_shared else item, []).append(item)
    items[:] = [item for group in groups.values() for item in group]


def pytest_runtest_logstart():
    # What outlives a test mostly lives to the end, so searching it for garbage again is wasted.
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def migrated_cluster(django_db_blocker, pytestconfig):
    """Return a stopped cluster to copy, which has every table and no installation."""
    with django_db_blocker.unblock():
        return database.migrated(cache=pytestconfig.cache.mkdir("clusters"))


@pytest.fixture(scope="session")
def database_url(tmp_path_factory, django_db_blocker, migrated_cluster):
    data_dir = tmp_path_factory.mktemp("cluster")
    shutil.copytree(migrated_cluster, data_dir / "postgres")
    with django_db_blocker.unblock(), database.connected(data_dir) as url:
        cast.install()
        snapshot.mark_start()
        yield url


@pytest.fixture
def durable(agency):
    """Turn fsync on, as a real installation has it."""
    database.set_fsync("on")
    yield
    database.set_fsync("off")


@pytest.fixture(autouse=True)
def own_settings():
    """A set-up may assign to `settings`, and they are put back after its test."""
    with override_settings():
        yield


@pytest.fixture
def agency(database_url):
    """A new installation with the cast's offices and staff, and no cases."""
    connection.close()  # The last test may have had it cut.
    snapshot.restore()


@pytest.fixture
def processes(agency, database_url, tmp_path):
    """Starts `workbench` commands on the test's database, and ends them afterwards."""
    environment = {
        **os.environ,
        "DATABASE_URL": database_url,
        "DJANGO_SETTINGS_MODULE": "workbench.config.settings",
        "WORKBENCH_DATA": str(tmp_path / "data"),
    }
    with Processes(environment, tmp_path, forks=True) as started:
        yield started


@pytest.fixture
def migrated_machine(migrated_cluster, tmp_path):
    """Runs commands on a cluster of their own, in which `init` finds nothing left to migrate."""
    with new_machine(tmp_path, forks=True) as machine:
        shutil.copytree(migrated_cluster, data_of(machine) / "postgres")
        yield machine


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server
