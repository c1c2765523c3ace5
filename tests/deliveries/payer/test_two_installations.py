"""One installation pays through another, over a bad network, while both are killed."""

import asyncio
import random
from collections import Counter
from contextlib import suppress

import aiohttp
import pytest
from aiohttp import web

from deliveries.clients.authentication import audience
from deliveries.hold_api.models import Hold
from deliveries.payer.models import Admission, Attempt
from deliveries.payer.queries import unresolved
from reviews.payments.models import Month, Payment
from tests.support import payments
from tests.support.desk import Desk
from tests.support.http import HttpServer
from tests.support.payer import setting, variables
from tests.support.processes import free_port, is_answering
from tests.support.races import wait_until

PAYMENTS, KILLS = 1000, 6
MISHAPS = {"lost": 2, "reply lost": 2, "delayed": 3, "reply delayed": 3, "duplicated": 3, "": 87}
# What befalls every attempt at one bind, so that it has to be settled.
CURSES = {"held back": 1, "reply lost": 1, "": 48}


class Proxy(HttpServer):
    def __init__(self, target, *, seed):
        super().__init__()
        self.target, self.chance = target, random.Random(seed)
        self.is_healed = False
        self.curses, self.held_back, self.mishaps = {}, [], Counter()

    def draw(self, odds):
        return self.chance.choices(list(odds), odds.values())[0]

    async def handle(self, request):
        message = request.path, dict(request.headers), await request.read()
        if request.path.endswith("/bind"):
            self.curses.setdefault(request.path, self.draw(CURSES))
        mishap = "" if self.is_healed else self.curses.get(request.path) or self.draw(MISHAPS)
        self.mishaps[mishap] += 1
        reply = None
        if mishap == "held back":
            self.held_back.append(message)
        elif mishap != "lost":
            await asyncio.sleep(self.chance.random() * (mishap == "delayed"))
            copies = range(1 + (mishap == "duplicated"))
            reply, *_ = await asyncio.gather(*(self.forward(*message) for _ in copies))
            await asyncio.sleep(self.chance.random() * (mishap == "reply delayed"))
        if (reply is None or mishap == "reply lost") and request.transport:
            request.transport.abort()
        return web.Response() if reply is None else reply

    async def forward(self, path, headers, body):
        with suppress(aiohttp.ClientError, OSError):
            async with aiohttp.request("POST", self.target + path, data=body, headers=headers) as r:
                return web.Response(status=r.status, body=await r.read())


@pytest.mark.slow
def test_each_of_a_thousand_payments_is_bound_once_or_provably_not_at_all(
    other_payer, processes, settings
):
    port, chance = free_port(), random.Random(5)
    url = f"http://127.0.0.1:{port}"

    def start_payer():
        return processes.start("web", "--port", port, **other_payer.environment)

    def start_worker():
        return processes.start("worker", WORKBENCH_SEND_SECONDS="5", **told)

    def wait_for_ends(many):
        while (ended := PAYMENTS - unresolved().count()) < many:
            wait_until(lambda ended=ended: PAYMENTS - unresolved().count() > ended)

    with Proxy(url, seed=5) as proxy:
        settings.PAYER = setting(proxy.url, other_payer.audience)
        told = variables(proxy.url, other_payer.audience)
        payer = start_payer()
        payments.calculated(PAYMENTS)
        workers = [start_worker(), start_worker()]
        wait_until(lambda: is_answering(url))
        Desk("finance").do("batch.release", Month.of(payments.month()), **payments.figures())

        victims = chance.sample(["payer", "worker", "worker"] * (KILLS // 3), KILLS)
        for moment, victim in zip(sorted(chance.sample(range(850), KILLS)), victims, strict=True):
            wait_for_ends(moment)
            process = payer if victim == "payer" else workers.pop(chance.randrange(2))
            process.kill()
            process.wait()
            if victim == "payer":
                payer = start_payer()
            else:
                workers.append(start_worker())
        wait_for_ends(950)
        proxy.is_healed = True
        wait_for_ends(PAYMENTS)
        wait_until(lambda: is_answering(url))
        for message in proxy.held_back:
            asyncio.run(proxy.forward(*message))

    with other_payer.connect() as theirs:
        holds = theirs.execute(
            "SELECT reference, state, payee, amount, bind_intent FROM holds_hold"
        ).fetchall()
        tombstones = {intent for (intent,) in theirs.execute("SELECT intent FROM holds_tombstone")}

    expected = []
    ours = Payment.objects.filter(month=payments.month()).in_bulk()
    for admission in Admission.objects.all():
        payment, intent = ours.pop(admission.payment), str(admission.intent)
        paid = admission.stage == "paid"
        assert (payment.state, payment.fence) == (
            ("disbursed", f"intent:{intent}") if paid else ("due", "")
        )
        assert (intent in tombstones) != paid
        state = "bound" if paid else "released"
        expected.append(
            (admission.reference, state, payment.payee_id, str(payment.amount), intent * paid)
        )
    assert sorted(holds) == sorted(expected)
    assert (len(holds), ours, Hold.objects.count()) == (PAYMENTS, {}, 0)

    assert other_payer.audience != audience()
    assert set(proxy.mishaps) == {*MISHAPS, *CURSES}
    settled = Admission.objects.filter(commands__operation="hold.settle")
    assert set(settled.values_list("stage", flat=True)) == {"paid", "unpaid"}
    assert not Attempt.objects.filter(ended_at=None).exists()
    assert "Traceback" not in processes.log
