"""The command line as a new user meets it: every failure is one sentence."""

import json
import os
import stat
from importlib.metadata import version

import psycopg
import pytest

from tests.support.installations import data_of, new_machine, output
from tests.support.processes import free_port
from workbench.runtime.cluster import private_database

INIT = ("init", "--time-zone", "America/Chicago", "--currency", "USD")


@pytest.fixture
def machine(tmp_path):
    with new_machine(tmp_path) as machine:
        yield machine


def sentence(finished):
    assert finished.returncode == 1, finished.stdout + finished.stderr
    (line,) = finished.stderr.strip().splitlines()
    return line


@pytest.mark.slow
def test_init_asks_makes_private_keys_and_can_be_repeated(machine):
    said = output(machine.run("init", typed="america/new york\nusd\n"))
    assert said.startswith("Time zone, such as America/Chicago: Currency, such as USD: Set up in")

    data = data_of(machine)
    keys = {path: path.read_text() for path in (data / "keys").iterdir()}
    assert len(set(keys.values())) == 2
    assert {stat.S_IMODE(path.stat().st_mode) for path in keys} == {0o600}
    assert stat.S_IMODE(data.stat().st_mode) == 0o700

    assert "Already set up, with America/New_York and USD" in output(machine.run("init"))
    assert "which init does not change" in sentence(machine.run("init", "--currency", "EUR"))
    assert {path: path.read_text() for path in keys} == keys
    assert not (data / "postgres/postmaster.pid").exists()


def test_init_installs_nothing_on_a_bad_answer(machine):
    assert "Did you mean America/Chicago?" in sentence(machine.run(*INIT, "--time-zone", "Chicago"))
    assert "no time zone called '../x'" in sentence(machine.run("init", typed="../x\n"))
    assert "'DOLLARS' is not a currency" in sentence(machine.run(*INIT, "--currency", "dollars"))
    assert "Give --time-zone" in sentence(machine.run("init"))
    assert "Run `workbench init` first" in sentence(machine.run("status"))


def test_before_init_commands_explain_and_leave_nothing_behind(machine):
    assert "Usage: workbench COMMAND" in output(machine.run())
    assert "--time-zone" in output(machine.run("init", "--help"))
    assert sentence(machine.run("serve")) == (
        f"There is no installation in {data_of(machine)}. Run `workbench init` first."
    )
    assert "There is no command called srve" in sentence(machine.run("srve"))
    assert "Run `workbench import staff FILE`" in sentence(machine.run("createsuperuser"))
    assert output(machine.run("--version")) == version("operator-workbench")
    assert not data_of(machine).exists()


def test_another_projects_settings_are_ignored(machine):
    assert "no issues" in output(machine.run("check", DJANGO_SETTINGS_MODULE="another.settings"))


def test_init_refuses_another_programs_database_but_not_a_set_up_cut_short(machine, tmp_path):
    with private_database(tmp_path / "theirs") as url, psycopg.connect(url) as theirs:
        theirs.autocommit = True
        output(machine.run("migrate", "contenttypes", DATABASE_URL=url))
        theirs.execute("CREATE TABLE orders ()")
        assert "another program's tables" in sentence(machine.run("init", DATABASE_URL=url))
        theirs.execute("DROP TABLE orders")
        assert "Give --time-zone" in sentence(machine.run("init", DATABASE_URL=url))


def test_a_data_directory_that_is_a_file_is_named(machine):
    data_of(machine).touch()
    assert str(data_of(machine)) in sentence(machine.run(*INIT))


def test_a_database_that_cannot_be_reached_is_named_without_its_password(machine):
    port = free_port()
    said = sentence(machine.run("status", DATABASE_URL=f"postgres://a:hunter2@127.0.0.1:{port}/a"))
    assert said.startswith("The database could not be used")
    assert str(port) in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://a:hunter2@127.0.0.1/a"),
        ("DATABASE_URL", "postgresql://a:hunter2/x@127.0.0.1/a"),
        ("DATABASE_URL", "postgresql://a:hunter2%@127.0.0.1/a"),
        ("DATABASE_URL", "postgresql://a:x@hunter2@127.0.0.1/a"),
        ("WORKBENCH_URL", "workbench.example.org"),
        ("WORKBENCH_URL", "https://example.org/workbench"),
        ("WORKBENCH_SECRET_KEY", "hunter2"),
        ("WORKBENCH_URL", "http://example.org:eighty"),
        ("EMAIL_URL", "smtp://a:hunter2@127.0.0.1:x"),
        ("WORKBENCH_SENDERS", "many"),
        ("WORKBENCH_SENDERS", "0"),
        ("WORKBENCH_SEND_SECONDS", "nan"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_repeated(machine, name, value):
    said = sentence(machine.run("check", **{name: value}))
    assert name in said
    assert "hunter2" not in said


def test_the_deployment_check_is_clean_behind_https(machine):
    check = ("check", "--deploy", "--fail-level", "WARNING")
    assert "no issues" in output(machine.run(*check, WORKBENCH_URL="https://example.org"))
    assert "SESSION_COOKIE_SECURE" in machine.run(*check).stderr


def test_another_installations_journal_key_is_refused(processes):
    for command in ("status", "init"):
        said = sentence(processes.run(command, WORKBENCH_JOURNAL_KEY="another" * 8))
        assert said.startswith("The journal key is not this database's")


def test_invite_prints_a_link_only_for_someone_who_exists(processes):
    link = output(processes.run("invite", "Supervisor", WORKBENCH_URL="https://example.org/"))
    assert link.startswith("https://example.org/accounts/invitation/")
    assert "Nobody has the username nemo" in sentence(processes.run("invite", "nemo"))
    assert "not UTF-8" in sentence(processes.run("invite", os.fsdecode("은지".encode("cp949"))))


def test_status_follows_a_pause_and_export_still_reads(processes):
    assert output(processes.run("status")).startswith("The gate is open.")
    assert sentence(processes.run("pause", "--reason", " ")).startswith("--reason: Say why")
    assert output(processes.run("pause", "--reason", "Moving")).startswith("Paused")
    assert json.loads(output(processes.run("status", "--json")))["gate"] == "paused"
    assert "ALDER,Alder County,county,R-N" in output(processes.run("export", "offices"))


def test_an_endless_pipe_is_refused_for_its_size(processes):
    assert "250 MB" in processes.run("import", "offices", "/dev/zero").stderr


def test_dbshell_opens_the_private_cluster(migrated_machine):
    output(migrated_machine.run(*INIT))
    query = "SELECT count(*) FROM authority_gate;"
    shell = migrated_machine.run("dbshell", "--", "-At", typed=query)
    assert output(shell) == "1"


@pytest.mark.parametrize("command", ["serve", "web"])
def test_a_port_in_use_is_named(processes, mail, command):
    assert sentence(processes.run(command, "--port", mail.port)) == (
        f"Cannot listen on 127.0.0.1:{mail.port}: Address already in use. Try another --port."
    )
