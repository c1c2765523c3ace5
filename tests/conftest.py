"""Tests commit for real, on a private PostgreSQL cluster that is put back before each one."""

import gc
import os

import pytest
from django.db import connection
from django.test import override_settings
from hypothesis import settings

from tests.support import cast, database, snapshot
from tests.support.browser import chromium, launched, window  # noqa: F401
from tests.support.mail import MailServer
from tests.support.processes import Processes

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # What is loaded by now lives to the end, so looking through it for garbage is wasted time.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def database_url(tmp_path_factory, django_db_blocker, pytestconfig):
    data_dir = tmp_path_factory.mktemp("cluster")
    with django_db_blocker.unblock():
        database.copy_migrated(data_dir, cache=pytestconfig.cache.mkdir("clusters"))
        with database.connected(data_dir) as url:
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
def mail():
    with MailServer() as server:
        yield server
