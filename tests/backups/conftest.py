import psycopg
import pytest
from django.db import connection
from psycopg.conninfo import conninfo_to_dict

from tests.support.installations import output


def disconnect():
    connection.close()
    connection.close_pool()


class Spare:
    """An empty database beside the tests' own, for restoring into."""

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
        connection.settings_dict["NAME"] = "spare"
        self.processes.environment["DATABASE_URL"] = self.url


@pytest.fixture
def spare(processes, database_url):
    ours = conninfo_to_dict(database_url)["dbname"]
    with psycopg.connect(database_url, dbname="postgres", autocommit=True) as server:
        server.execute("CREATE DATABASE spare")
        yield Spare(processes, database_url.replace(f"/{ours}?", "/spare?"))
        disconnect()
        connection.settings_dict["NAME"] = ours
        for process in processes.started:
            process.kill()
        server.execute("DROP DATABASE spare WITH (FORCE)")


@pytest.fixture
def back_up(processes, tmp_path):
    def run(name="agency.backup"):
        output(processes.run("backup", tmp_path / name))
        return tmp_path / name

    return run
