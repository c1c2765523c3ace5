"""Two web and two worker processes, all busy, meet a pause."""

import json
from collections import Counter
from contextlib import ExitStack, closing
from datetime import timedelta
from http.client import HTTPConnection
from threading import Event
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

import pytest
from django.utils import timezone
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from cutover.inventory.queries import live_processes
from cutover.releases.models import Release
from deliveries.protocol.wire import command_headers
from reviews.payments.models import Month
from tests.matrix import Try
from tests.matrix.test_matrix import forced_form
from tests.support import holds, make, payments, sending, snapshot
from tests.support.desk import Desk, action_url, token_in
from tests.support.payer import payer_server, variables
from tests.support.races import PATIENCE_SECONDS, in_background, wait_until
from tests.support.webhooks import Partner
from workbench.authority.models import Gate
from workbench.journal.models import Entry

CSRF = "t" * 32
# A pause admits signing in, sealing the journal, and alerting its owners at the checkpoint.
OWN_ACTIONS = {"account.sign_in", "journal.seal", "cutover.alert"}
OWN_TABLES = ("journal_", "seals_", "cutover_alert")


def request(url, path, body=None, **headers):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_SECONDS)) as web:
        web.request("GET" if body is None else "POST", path, body, headers)
        response = web.getresponse()
        return SimpleNamespace(status=response.status, text=response.read().decode())


class Load:
    """A supervisor and a partner, who never stop trying, at each web process."""

    def __init__(self, stack, urls, partner, agreements):
        self.answers, stop = Counter(), Event()
        for url, agreement in zip(urls, agreements, strict=True):
            for work in (self.amending(url, agreement), self.holding(url, partner)):
                running = in_background(lambda work=work: self.repeat(work, stop))
                stack.callback(running.result)
        stack.callback(stop.set)

    def repeat(self, work, stop):
        while not stop.wait(0.05):
            self.answers[next(work)] += 1

    def amending(self, url, agreement):
        desk, path = Desk("state.lead"), action_url("agreement.amend", agreement)
        sent = {"Cookie": f"sessionid={desk.client.session.session_key}; csrftoken={CSRF}"}
        # A pause offers no form, so this stands for one that was opened before it.
        spare = forced_form(desk, "agreement.amend", Try(agreement)).token
        for amount in range(601, 10**6):
            token = token_in(request(url, path, **sent)) or spare
            form = {"capability": token, "monthly_amount": amount, "on": make.today()}
            body = urlencode({"csrfmiddlewaretoken": CSRF, **form})
            kind = {"Content-Type": "application/x-www-form-urlencoded"}
            yield url, "form", request(url, path, body, **sent, **kind).status

    def holding(self, url, partner):
        while key := str(uuid4()):
            headers = {"Content-Type": "application/json", **command_headers(key)}
            body = json.dumps(holds.BODY | {"reference": key})
            answer = request(url, "/api/v2/holds", body, **headers, **partner.authorization())
            yield url, "api", answer.status

    def wait_for(self, urls, *, form, api):
        wanted = [(url, *each) for url in urls for each in (("form", form), ("api", api))]
        wait_until(lambda: all(self.answers[each] >= 2 for each in wanted))


def business():
    return {
        name: rows for name, rows in snapshot.business().items() if not name.startswith(OWN_TABLES)
    }


def run_every_periodic_job():
    for task in {each.task for each in app.periodic_registry.periodic_tasks.values()}:
        job = task.configure(queueing_lock=str(uuid4())).defer(timestamp=0)
        unfinished = ProcrastinateJob.objects.filter(pk=job, status__in=["todo", "doing"])
        wait_until(lambda unfinished=unfinished: not unfinished.exists())


@pytest.fixture
def providers(agency, mail, settings):
    """Each is slow enough, and has enough to come, to be in the middle of it at the pause."""
    with payer_server() as payer, Partner() as partner:
        settings.WEBHOOKS = {"partner": partner.setting()}
        payer.delay = partner.delay = 0.3
        payments.calculated(200)
        Desk("finance").do("batch.release", Month.of(payments.month()), **payments.figures())
        sending.notices(2000)
        sending.published(2000)
        environment = {
            "EMAIL_URL": mail.url,
            "WORKBENCH_EMAIL_PER_SECOND": "4",
            "WORKBENCH_SENDERS": "1",
            **partner.environment(),
            **variables(payer.url),
        }

        def calls():
            notices = [each for each in mail.received if each["To"].startswith("caregiver")]
            return len(notices), len(partner.received), len(payer.received)

        yield SimpleNamespace(environment=environment, calls=calls, payer=payer)


@pytest.mark.slow
def test_nothing_is_written_or_sent_from_the_report_of_a_pause_until_its_resume(
    processes, providers
):
    partner, agreements = holds.creator(calls_a_minute=10**6), make.agreements(2)
    make.live("email"), make.live("webhook")
    # The payer turns everything away for now, so that commands are still being tried at the pause.
    providers.payer.reply = 502, b"Bad gateway"

    def start_all():
        for _ in range(2):
            processes.start("worker", **providers.environment)
        urls = [processes.serve("web", **providers.environment) for _ in range(2)]
        wait_until(lambda: len(live_processes()) == 4)
        return urls

    with ExitStack() as stack:
        load = Load(stack, urls := start_all(), partner, agreements)
        load.wait_for(urls, form=302, api=201)
        wait_until(lambda: all(providers.calls()))
        assert "Paused" in processes.run("pause", "--reason", "Moving house").stdout
        reported, last = (business(), providers.calls()), Entry.objects.latest("pk").pk
        providers.payer.reply = None
        load.answers.clear()
        load.wait_for(urls, form=503, api=503)
        run_every_periodic_job()
    assert (business(), providers.calls()) == reported

    for process in processes.started:
        process.kill()
    wait_until(lambda: not live_processes())
    with make.past_the_guards():
        for model in (Gate, Release):
            model.objects.update(checkpoint_at=timezone.now() - timedelta(minutes=1))
    overdue = business(), providers.calls()
    with ExitStack() as stack:
        load = Load(stack, urls := start_all(), partner, agreements)
        load.wait_for(urls, form=503, api=503)
        run_every_periodic_job()
        assert (business(), providers.calls()) == overdue
        assert {each.facts["proof"] for each in Entry.objects.filter(pk__gt=last)} <= OWN_ACTIONS

        make.resume(Release.objects.get())
        load.wait_for(urls, form=302, api=201)
        wait_until(lambda: all(map(int.__gt__, providers.calls(), overdue[1])))
    assert "Traceback" not in processes.log
