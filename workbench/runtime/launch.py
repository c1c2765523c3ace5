"""This gives a command its environment, its database and its keys, and then runs it."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import django
import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.db import Error as DatabaseError
from django.db import connection

from cutover.restore import marker
from workbench.config import environment
from workbench.runtime.cluster import private_database
from workbench.runtime.postgres_programs import ClusterError, program

NEED_NO_DATABASE = {"help", "check", "makemessages", "compilemessages", "fingerprint"}
MAY_CREATE = {"init", "demo", "makemigrations"}
READ_ONLY = {"preflight"}
SERVERS = {"demo", "serve", "web"}
DURING_A_RESTORE = {"backup", "dbshell", "finish_restore"}
# People who know Django try these commands first.
REPLACEMENTS = {
    "createsuperuser": "import staff FILE",
    "changepassword": "invite USERNAME",
    "runserver": "serve",
}


def launch(arguments: list[str]) -> None:
    command = arguments[0]
    if instead := REPLACEMENTS.get(command):
        sys.exit(f"The workbench does not use {command}. Run `workbench {instead}`.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "workbench.config.settings"  # Override any other.
    if command == "demo":
        _isolate_demo()
    try:
        if command in NEED_NO_DATABASE or {"-h", "--help"} & set(arguments):
            environment.lend_missing_keys()
            _run(arguments)
            return
        if command == "restore":
            _run_without_keys(arguments)
            return
        if command not in SERVERS and (served := environment.served_url()):
            os.environ["WORKBENCH_URL"] = os.environ.get("WORKBENCH_URL") or served
        with _database(command):
            if command not in READ_ONLY:
                environment.make_missing_keys()
            if command == "dbshell":
                _put_on_path("psql")
            _run(arguments)
    except (DatabaseError, psycopg.Error) as error:
        sys.exit(f"The database could not be used: {str(error).splitlines()[0]}")
    except (ClusterError, ImproperlyConfigured) as error:
        sys.exit(str(error))


def _run(arguments: list[str]) -> None:
    _load_django(arguments[0])
    execute_from_command_line(["workbench", *arguments])


def _run_without_keys(arguments: list[str]) -> None:
    """Run a restore, which finds its own keys and database and makes neither for a bad file."""
    given = set(os.environ)
    environment.lend_missing_keys()
    _load_django(arguments[0])
    for temporary in set(environment.KEYS.values()) - given:
        os.environ.pop(temporary, None)
    execute_from_command_line(["workbench", *arguments])


def _load_django(command: str) -> None:
    # What loads now lives forever, so looking through it for garbage is wasted time.
    gc.disable()
    django.setup()
    gc.freeze()
    gc.set_threshold(20_000)  # Most of what work makes is freed without the collector.
    gc.enable()
    if command not in {*NEED_NO_DATABASE, *get_commands()}:
        sys.exit(f"There is no command called {command}. `workbench --help` lists them.")


def _isolate_demo() -> None:
    """Drop the real settings, because the demo's live channels must reach no real provider."""
    os.environ["WORKBENCH_DATA"] = str(environment.data_dir("workbench-demo"))
    kept = {"WORKBENCH_DATA", *environment.KEYS.values()}
    for name in set(os.environ) - kept:
        if name.startswith("WORKBENCH_") or name == "EMAIL_URL":
            del os.environ[name]


def _put_on_path(name: str) -> None:
    os.environ["PATH"] = os.pathsep.join([str(program(name).parent), *os.get_exec_path()])


def _check_database(command: str) -> None:
    # The pool would only say that it timed out. This says why, at once.
    with psycopg.connect(environment.database_url(), connect_timeout=10) as database:
        if command not in DURING_A_RESTORE and marker.exists(database):
            raise ClusterError("A restore was not finished. Run `workbench restore --finish`.")


@contextmanager
def _database(command: str) -> Iterator[None]:
    """Hold the private cluster while the command runs, unless DATABASE_URL names another."""
    if os.environ.get("DATABASE_URL"):
        _check_database(command)
        yield
        return
    data_dir = environment.data_dir()
    if command not in MAY_CREATE and not (data_dir / "postgres").exists():
        environment.lend_missing_keys()
        _load_django(command)  # A mistyped command is the likelier fault, and is named first.
        raise ClusterError(f"There is no installation in {data_dir}. Run `workbench init` first.")
    with private_database(data_dir) as url:
        os.environ[environment.PRIVATE_DATABASE] = url
        _check_database(command)
        try:
            yield
        finally:
            if "django.db.backends.postgresql.base" in sys.modules:
                connection.close()
                connection.close_pool()  # type: ignore[attr-defined]
