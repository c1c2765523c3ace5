"""A payer for tests: the installation's own API, behind a loopback server that can misbehave."""

import asyncio
from contextlib import contextmanager
from datetime import timedelta

import uvloop
from aiohttp import web
from django.conf import settings
from django.db import connection
from django.test import Client as Caller
from django.test import override_settings

from deliveries.clients.authentication import audience
from deliveries.payer import attempts, sender, stages
from deliveries.payer.attempts import AttemptResult
from deliveries.payer.codes import AttemptOutcome
from deliveries.payer.config import configured_payer
from deliveries.payer.models import Admission, Command, PendingCommand
from deliveries.protocol import tokens
from deliveries.transports.http import Host, HttpConnection
from tests.support import cast, make, payments
from tests.support.http import HttpServer
from tests.support.races import PATIENCE_SECONDS, in_background
from workbench.demo.acting import act
from workbench.demo.payer import register

SCOPES = {"holder": ["hold.create"], "binder": ["hold.bind", "hold.settle"]}
KEYS = {name: tokens.new_private_key() for name in SCOPES}
LEASE = timedelta(seconds=2 * PATIENCE_SECONDS)


def register_clients(keys=KEYS):
    for name, scopes in SCOPES.items():
        public_key = tokens.public_half(keys[name])
        admin = cast.person("admin")
        register(admin, name=name, organization="agency", scopes=scopes, public_key=public_key)


def setting(url, payer_id=None):
    return {
        "url": url,
        "audience": payer_id or audience(),
        "organization": "agency",
        "hold_client": "holder",
        "bind_client": "binder",
        "private_keys": KEYS,
    }


def variables(url, payer_id=None):
    return {
        "WORKBENCH_PAYER_URL": url,
        "WORKBENCH_PAYER_ID": payer_id or audience(),
        "WORKBENCH_PAYER_ORGANIZATION": "agency",
        "WORKBENCH_PAYER_HOLD_CLIENT": "holder",
        "WORKBENCH_PAYER_HOLD_KEY": KEYS["holder"],
        "WORKBENCH_PAYER_BIND_CLIENT": "binder",
        "WORKBENCH_PAYER_BIND_KEY": KEYS["binder"],
    }


class PayerServer(HttpServer):
    """`received` has each request's path, headers and body."""

    swallows = False  # The request goes no further, and the connection is dropped.

    async def handle(self, request):
        message = request.path, dict(request.headers), await request.read()
        if self.swallows:
            self.received.append(message)
            request.transport.abort()
            return web.Response()
        answer = None if self.reply else await asyncio.to_thread(deliver, *message, request.method)
        return await self.take(request, message, answer)

    def operations(self):
        return [path.rpartition("/")[2] for path, _headers, _body in self.received]


def deliver(path, headers, body, method="POST"):
    try:
        response = Caller().generic(method, path, body, "application/json", headers=headers)
    finally:
        connection.close()
    replayed = {k: v for k, v in response.headers.items() if k == "Idempotent-Replayed"}
    return web.Response(status=response.status_code, body=response.content, headers=replayed)


@contextmanager
def payer_server(**options):
    register_clients()
    with PayerServer(**options) as server, override_settings(PAYER=setting(server.url)):
        yield server


def admitted(payment=None, by="finance"):
    payment = payment or payments.payment()
    act(cast.person(by), "payment.release", payment)
    return Admission.objects.filter(payment=payment.pk).latest("pk")


def call(command):
    async def once():
        payer = configured_payer()
        line = HttpConnection(Host(payer.url))
        deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
        try:
            return await sender.send(command, payer, line, deadline=deadline)
        finally:
            await line.close()

    # On a thread, since a browser test already has an event loop on this one.
    return in_background(lambda: uvloop.run(once())).result()


def attempt():
    """One attempt at each waiting command, without sitting out its backoff."""
    with make.past_the_guards():
        Command.objects.filter(state="waiting").update(due_at=None)
    claimed = attempts.claim(100, lease=LEASE)
    attempts.finish({(command.pk, command.tries): call(command) for command in claimed})
    return len(claimed)


def advance():
    return stages.advance(configured_payer())


def step():
    return attempt() + advance()


def run():
    """Take the worker's steps until there are none left."""
    for _ in range(20):
        if not step():
            return
    raise AssertionError("The commands never came to rest.")


def stage(admission):
    return Admission.objects.get(pk=admission.pk).stage


def blocked(*, fenced=False, outcome=AttemptOutcome.CONFLICT, status=409):
    """An admission with a blocked command, for tests in which nothing is sent."""
    with payer_server():
        admission = admitted()
        if fenced:
            step()
        (command,) = attempts.claim(1, lease=LEASE)
        attempts.finish({(command.pk, command.tries): AttemptResult(outcome, "", status)})
    return admission


def caught():
    """A blocked bind during a pause, for tests in which no worker runs."""
    admission = blocked(fenced=True)
    settings.PAYER = setting("https://payer.invalid")
    make.pause()
    return PendingCommand.objects.get(pk=admission.pk)
