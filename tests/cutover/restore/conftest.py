import psycopg
import pytest
from django.db import connection
from psycopg.conninfo import conninfo_to_dict

from tests.support.installations import output


def disconnect():
    connection.close()
    connection.close_pool()


class Spare:
    """An empty database beside the tests' own, whose owner is no superuser, as when hosted."""

    def __init__(self, processes, url):
        self.processes, self.url = processes, url

    def run(self, *arguments, **environment):
        return self.processes.run(*arguments, DATABASE_URL=self.url, **environment)

    def sql(self, statement):
        with psycopg.connect(self.url, autocommit=True) as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def tables(self):
        return {name for (name,) in self.sql("SELECT relname FROM pg_stat_user_tables")}

    def move_in(self):
        """From here on, the test and its processes use this database."""
        disconnect()
        connection.settings_dict.update(NAME="spare", USER="tenant")
        self.processes.environment["DATABASE_URL"] = self.url


@pytest.fixture
def spare(processes, database_url):
    name, user = (conninfo_to_dict(database_url)[part] for part in ("dbname", "user"))
    url = database_url.replace(f"/{name}?", "/spare?").replace(f"//{user}@", "//tenant@")
    with psycopg.connect(database_url, dbname="postgres", autocommit=True) as server:
        server.execute("CREATE ROLE tenant LOGIN")
        server.execute("CREATE DATABASE spare OWNER tenant")
        yield Spare(processes, url)
        disconnect()
        connection.settings_dict.update(NAME=name, USER=user)
        for process in processes.started:
            process.kill()
        server.execute("DROP DATABASE spare WITH (FORCE)")
        server.execute("DROP ROLE tenant")


@pytest.fixture
def back_up(processes, tmp_path):
    def run(name="agency.backup"):
        output(processes.run("backup", tmp_path / name))
        return tmp_path / name

    return run
