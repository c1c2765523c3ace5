import os
from datetime import timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from deliveries.attention.models import DeliveryFinding
from tests.support import make, snapshot, stuck
from tests.support.processes import free_port
from tests.support.telegram import TOKEN, TelegramServer
from workbench.authority.models import Gate, PolicyVersion
from workbench.authority.tokens import digest
from workbench.config import environment
from workbench.runtime import preflight

READ_ONLY = {"PGOPTIONS": "-c default_transaction_read_only=on"}


@pytest.fixture(autouse=True)
def data(durable, tmp_path, monkeypatch):
    """An installation that passes, with one key in a file."""
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path / "own"))
    monkeypatch.delenv("WORKBENCH_SECRET_KEY")
    environment.make_missing_keys()
    assert faults() == ""
    return tmp_path / "own"


@pytest.fixture
def processes(processes):
    processes.environment["WORKBENCH_SECRET_KEY"] = environment.key("secret")
    return processes


def faults():
    return "\n".join(sentence for passed, sentence in preflight.run() if not passed)


def faults_after(statement):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)
        found = faults()
        transaction.set_rollback(True)
    return found


def test_it_passes_on_a_read_only_connection_and_creates_and_sends_nothing(
    processes, mail, tmp_path
):
    make.notice()
    make.live()
    before = snapshot.contents()
    with TelegramServer() as telegram:
        ran = processes.run("preflight", EMAIL_URL=mail.url, **telegram.environment, **READ_ONLY)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Email is live. Rows waiting: 1." in ran.stdout
    assert "agency_bot" in ran.stdout
    assert TOKEN not in ran.stdout
    assert (mail.received, telegram.received) == ([], [])
    assert snapshot.contents() == before
    assert not (tmp_path / "data").exists()
    assert "read-only" in processes.run("pause", "--reason", "A write", **READ_ONLY).stderr


def test_providers_that_are_down_or_refuse_the_token_fail_with_sentences(processes):
    with TelegramServer() as telegram:
        telegram.token = "654321:another"
        down = f"smtp://127.0.0.1:{free_port()}"
        ran = processes.run("preflight", EMAIL_URL=down, **telegram.environment)

    assert (ran.returncode, ran.stderr) == (1, "Preflight failed. Faults to mend: 2.\n")
    assert TOKEN not in ran.stdout


def test_a_missing_key_is_told_and_not_made(processes, tmp_path):
    ran = processes.run("preflight", WORKBENCH_JOURNAL_KEY="")

    assert ran.returncode == 1
    assert "There is no key in" in ran.stdout
    assert "The journal key is not this database's" in ran.stdout
    assert not (tmp_path / "data").exists()


def test_a_public_address_needs_https(settings):
    settings.WORKBENCH_URL = "https://workbench.example.org"
    assert faults() == ""
    settings.WORKBENCH_URL = "http://workbench.example.org"
    assert "WORKBENCH_URL is not https" in faults()


def test_a_mail_server_elsewhere_needs_tls_and_a_real_sender(settings):
    """Only the settings are checked here, so nothing is called."""
    settings.EMAIL_HOST = "mail.example.org"
    sender, tls = preflight.host_settings()
    assert "WORKBENCH_FROM_EMAIL" in sender
    assert "without TLS" in tls

    settings.EMAIL_USE_TLS, settings.DEFAULT_FROM_EMAIL = True, "Agency <notices@example.org>"
    assert list(preflight.host_settings()) == []


@pytest.mark.parametrize("name", ["", "keys", "keys/secret"])
def test_a_file_that_others_can_read_fails(data, name):
    (data / name).chmod(0o740)
    assert faults().startswith(f"{data / name} is open to other users")


def test_a_file_of_another_user_fails(data, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: data.stat().st_uid + 1)
    assert f"{data} belongs to another user" in faults()


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("ALTER TABLE deliveries_delivery DISABLE TRIGGER USER", "pins on deliveries_delivery"),
        ("DROP FUNCTION {guard} CASCADE", "guard on attention_finding is missing"),
        ("SET LOCAL session_replication_role = replica", "turns the guards off"),
        ("SET LOCAL workbench.action = 'anything'", "past the guards"),
        ("SET LOCAL synchronous_commit = off", "synchronous_commit off"),
        ("DELETE FROM django_migrations WHERE app = 'attention'", "older version"),
    ],
)
def test_a_weakened_database_fails(statement, fault):
    guard = next(t for t in DeliveryFinding._meta.triggers if t.name == "guard").get_pgid(
        DeliveryFinding
    )
    assert fault in faults_after(statement.format(guard=guard))


@pytest.mark.parametrize(
    ("text", "sealed", "fault"),
    [("[agency", "[agency", "not valid TOML"), ("# Edited", "# Published", "not the text")],
)
def test_a_policy_that_is_unreadable_or_was_altered_fails(text, sealed, fault):
    with make.past_the_guards():
        Gate.objects.update(policy=PolicyVersion.objects.create(text=text, digest=digest(sealed)))
    assert fault in faults()


@pytest.mark.parametrize("minutes", [-10, 10])
def test_a_clock_that_differs_from_the_databases_fails(minutes):
    with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
        assert "seconds from the database's" in faults()


def test_a_clock_that_has_gone_back_fails():
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        make.agreement()
    assert "behind the journal's newest entry" in faults()


def test_a_channel_that_is_live_but_not_set_up_fails():
    make.live("telegram")
    assert faults() == "Telegram is live, but is not set up."


def test_a_missing_channel_fails():
    past = "SET LOCAL session_replication_role = replica"
    gone = faults_after(f"{past}; DELETE FROM deliveries_channel WHERE name = 'letter'")
    assert "Letter is missing" in gone


@pytest.mark.parametrize(
    "same", [{"address": "Real@Example.org"}, {"postal_address": "1 high road\nTown."}]
)
def test_a_test_recipient_at_a_real_recipients_address_fails(same):
    make.agreement(address="real@example.org", postal_address="1 High Road, Town")
    test = make.notice()
    stuck.change_recipient(test, is_test=True)
    assert faults() == ""

    stuck.change_recipient(test, **same)

    assert f"{test.recipient.get_absolute_url()} has the address of a real" in faults()
