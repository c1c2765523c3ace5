"""Real worker processes, against loopback providers."""

import signal
import time
from itertools import pairwise

import pytest
from django.db import connection

from cutover.inventory.queries import gate_status
from deliveries import liveness
from deliveries.ledger import queries
from deliveries.ledger.models import Delivery, Endpoint, LateReply, SendDelay
from deliveries.sending import channels
from reviews.sweep import tasks
from tests.support import make
from tests.support.desk import Desk, action_url
from tests.support.mail import MailServer
from tests.support.races import PATIENCE_SECONDS, wait_until
from tests.support.sending import notices, published, settled, states
from tests.support.telegram import TOKEN, failure
from tests.support.webhooks import PATH, SECRET, Partner
from workbench.authority.models import Gate
from workbench.journal.models import Entry


@pytest.fixture(autouse=True)
def swept(agency):
    """Or the first worker would run the day's sweep, and publish an event of its own."""
    tasks.tick()


def test_every_electronic_channel_delivers_and_journals(processes, mail, telegram, partner):
    rows = [*notices(1), *notices(1, channel="telegram", address="42"), *published()]
    for channel in ("email", "telegram", "webhook"):
        make.live(channel)
    processes.start("worker", EMAIL_URL=mail.url, **telegram.environment, **partner.environment())
    assert settled() == {"audited": 3}
    assert [len(server.received) for server in (mail, telegram, partner)] == [1, 1, 1]
    for row in rows:
        entries = Entry.objects.filter(subject_type="delivery", subject_id=row.pk).order_by("pk")
        moves = [entry.action.partition(".")[2] for entry in entries]
        assert moves == ["prepared", "sending", "delivered", "audited"]
    assert processes.log == ""


def test_in_rehearsal_only_test_recipients_and_endpoints_are_sent_to(processes, mail, partner):
    (real,), tester = notices(1), make.agreement()
    with make.past_the_guards():
        type(tester.caregiver).objects.filter(pk=tester.caregiver_id).update(is_test=True)
    notices(1, tester)
    published()
    processes.start(
        "worker", EMAIL_URL=mail.url, WORKBENCH_WEBHOOK_PARTNER_TEST="yes", **partner.environment()
    )
    wait_until(lambda: states()["audited"] == 2)
    assert states(pk=real.pk) == {"prepared": 1}
    make.live()
    assert settled() == {"audited": 3}


def test_a_pause_drains_and_then_nothing_is_sent_until_it_ends(processes, mail):
    notices(5)
    make.live()
    mail.is_silent = True
    processes.start("worker", EMAIL_URL=mail.url, WORKBENCH_SENDERS="2")
    wait_until(lambda: len(mail.received) == 2)
    release = make.pause()
    assert gate_status(Gate.objects.get()).gate == "draining"
    mail.is_silent = False
    wait_until(lambda: states()["audited"] == 2)
    assert gate_status(Gate.objects.get()).gate == "paused"
    assert (states()["prepared"], len(mail.received)) == (3, 2)
    make.resume(release)
    assert (settled(), len(mail.received)) == ({"audited": 5}, 5)


def test_sigterm_waits_for_the_calls_in_flight_and_claims_no_more(processes, mail):
    notices(5)
    make.live()
    mail.is_silent = True
    worker = processes.start("worker", EMAIL_URL=mail.url, WORKBENCH_SENDERS="2")
    wait_until(lambda: len(mail.received) == 2)
    worker.terminate()
    time.sleep(0.5)
    assert worker.poll() is None
    mail.is_silent = False
    assert worker.wait(PATIENCE_SECONDS) == 0
    assert states() == {"audited": 2, "prepared": 3}


@pytest.mark.slow
def test_a_killed_worker_leaves_unknown_and_a_frozen_one_a_late_reply(processes, mail, partner):
    (killed,), (frozen,) = notices(1), published()
    make.live()
    make.live("webhook")
    mail.is_silent = partner.is_silent = True
    brief = {"WORKBENCH_SEND_SECONDS": "3"}
    mailer = processes.start("worker", EMAIL_URL=mail.url, **brief)
    wait_until(lambda: mail.received)
    mailer.kill()
    poster = processes.start("worker", **partner.environment(), **brief)
    wait_until(lambda: partner.received)
    poster.send_signal(signal.SIGSTOP)
    try:
        mail.is_silent = partner.is_silent = False
        processes.start("worker", EMAIL_URL=mail.url, **partner.environment())
        assert settled() == {"unknown": 2}
        assert queries.still_with_sender(list(Delivery.objects.all())) == {frozen.pk}
    finally:
        poster.send_signal(signal.SIGCONT)
    assert wait_until(LateReply.objects.first).delivery == frozen
    assert queries.still_with_sender(list(Delivery.objects.all())) == set()
    assert states() == {"unknown": 2}
    assert (len(mail.received), len(partner.received)) == (1, 1)
    assert "will not try again by itself" in Desk("supervisor").read(killed)


def test_rows_wait_while_the_mail_server_is_down_and_other_channels_go_on(processes, telegram):
    mail = MailServer()
    notices(3)
    notices(1, channel="telegram", address="42")
    make.live()
    make.live("telegram")
    processes.start("worker", EMAIL_URL=mail.url, **telegram.environment)
    assert settled(channel="telegram") == {"audited": 1}
    wait_until(lambda: "Error connecting" in channels.problem("email"))
    assert states(channel="email") == {"prepared": 3}
    with mail:
        assert settled(channel="email") == {"audited": 3}
        wait_until(lambda: channels.problem("email") == "")


def test_a_server_that_refuses_everything_does_not_burn_the_queue(processes, mail):
    notices(40)
    make.live()
    mail.reply_to_recipient = "554 5.7.1 Relay access denied"
    processes.start("worker", EMAIL_URL=mail.url, WORKBENCH_SENDERS="4")
    wait_until(SendDelay.objects.filter(strikes__gte=2).exists)
    assert states()["refused"] <= 4 + SendDelay.objects.get().strikes
    assert "Relay access denied" in channels.problem("email")
    mail.reply_to_recipient = "250 OK"
    assert settled()["audited"] >= 30
    assert not SendDelay.objects.exists()


def test_bad_addresses_do_not_slow_the_channel(processes, mail):
    # Each has its own recipient, since a recorded bounce reroutes what still waits for that one.
    for _ in range(40):
        notices(1)
    make.live()
    mail.reply_to_recipient = "550 5.1.1 No such user"
    processes.start("worker", EMAIL_URL=mail.url)
    assert settled() == {"refused": 40}
    assert not SendDelay.objects.exists()
    wait_until(lambda: Delivery.objects.filter(recipient__bounced=True).count() == 40)


def test_retry_after_rests_telegram_for_every_worker(processes, telegram, mail):
    notices(3, channel="telegram", address="42")
    make.live()
    make.live("telegram")
    telegram.reply = failure(429, "Too Many Requests: retry after 600", retry_after=600)
    first = processes.start("worker", **telegram.environment)
    wait_until(lambda: states()["refused"])
    first.terminate()
    first.wait(PATIENCE_SECONDS)
    telegram.reply, before = None, states()
    processes.start("worker", EMAIL_URL=mail.url, **telegram.environment)
    notices(1)
    assert settled(channel="email") == {"audited": 1}
    assert states(channel="telegram") == before
    rest = SendDelay.objects.get(name="telegram")
    assert (rest.ends_at - Delivery.objects.filter(state="refused")[0].moved_at).seconds >= 599


def test_two_workers_keep_to_one_rate(processes, mail):
    notices(12)
    for _ in range(2):
        processes.start("worker", EMAIL_URL=mail.url, WORKBENCH_EMAIL_PER_SECOND="5")
    wait_until(lambda: len(liveness.running_ids()) == 2)
    make.live()
    assert settled() == {"audited": 12}
    # A lease is counted on the database's clock, from the claim.
    claims = sorted(Delivery.objects.values_list("lease_ends_at", flat=True))
    assert min((b - a).total_seconds() for a, b in pairwise(claims)) >= 0.2


def test_a_dead_endpoint_holds_up_no_other_and_a_gone_one_waits(processes, partner, settings):
    dead = Partner()
    settings.WEBHOOKS = {**settings.WEBHOOKS, "dead": dead.setting()}
    make.live("webhook")
    published(3)
    partner.reply = (410, "")
    processes.start(
        "worker", WORKBENCH_SENDERS="1", **partner.environment(), **dead.environment("dead")
    )
    endpoint = wait_until(Endpoint.objects.first)
    published(1)
    assert states(address="partner") == {"refused": 1, "prepared": 3}
    assert "Webhook endpoint partner It is disabled" in Desk("admin").read("/")
    assert "3 events are waiting" in Desk("admin").read(action_url("endpoint.enable", endpoint))
    partner.reply = None
    assert "is enabled" in Desk("admin").do("endpoint.enable", endpoint, reason="It is back.")
    assert settled(address="partner") == {"refused": 1, "audited": 3}
    assert states(address="dead") == {"prepared": 4}
    wait_until(lambda: channels.problem("webhook").startswith("dead: Cannot connect"))


def test_an_outcome_is_kept_through_the_loss_of_every_database_connection(processes, mail):
    notices(6)
    make.live()
    mail.is_silent = True
    worker = processes.start(
        "worker", EMAIL_URL=mail.url, WORKBENCH_SENDERS="2", PGAPPNAME="cut-off"
    )
    wait_until(lambda: len(mail.received) == 2 and liveness.running_ids())
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity"
            " WHERE application_name = 'cut-off'"
        )
        assert cursor.fetchone()[0] >= 3
    mail.is_silent = False
    assert (settled(), len(mail.received)) == ({"audited": 6}, 6)
    wait_until(liveness.running_ids)
    worker.terminate()
    assert worker.wait(PATIENCE_SECONDS) == 0


def test_no_secret_reaches_the_database_the_log_or_a_page(processes, mail, telegram, partner):
    password = "a-mail-password"
    rows = [*notices(1), *notices(1, channel="telegram", address="42"), *published()]
    for channel in ("email", "telegram", "webhook"):
        make.live(channel)
    telegram.reply = failure(404, f"Not Found: /bot{TOKEN}/sendMessage")
    partner.reply = (500, f"Error at {PATH}")
    url = mail.url.replace("//", f"//agency:{password}@")
    processes.start("worker", EMAIL_URL=url, **telegram.environment, **partner.environment())
    wait_until(lambda: states() == {"prepared": 1, "refused": 1, "unknown": 1})
    wait_until(lambda: "AUTH" in channels.problem("email"))
    seen = [processes.log, *map(Desk("auditor").read, ["/deliveries/", *rows])]
    seen += map(channels.problem, ("email", "telegram", "webhook"))
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT string_agg(each::text, '') FROM {table} AS each")
            seen.append(cursor.fetchone()[0] or "")
    assert "/bot123456:[hidden]" in "".join(seen)
    for secret in (password, TOKEN.partition(":")[2], SECRET.removeprefix("whsec_"), PATH):
        assert secret not in "".join(seen)
