"""Messages a second, beside the peers and a loop that only sends, all with as many senders.

Ours is timed from the first claim to the last audit. A peer is timed at the receiver, from the
first arrival to the last answer, which leaves out its last bookkeeping.
"""

import asyncio
import statistics
import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

import aiohttp
import aiosmtplib
import uvloop
from django.db.models import Max, Min

from benchmarks import agency, letter, rivals
from benchmarks.receivers import Receivers, receiving
from benchmarks.results import Result, in_turns, seconds
from benchmarks.scale import scaled
from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger import store
from deliveries.ledger.models import Channel, Delivery
from deliveries.recipients.models import Recipient
from deliveries.transports import email
from workbench.authority.actors import HOST
from workbench.authority.models import Case
from workbench.authority.transaction import authority
from workbench.journal.models import Entry

SIZE = "small"
# The receiver's delay, the senders, the messages and the rounds. The third is bound by arithmetic.
RUNS = scaled(
    [(0, 16, 2000, 3), (0, 256, 4000, 3), (0.1, 16, 1600, 1), (0.1, 256, 4000, 3)],
    trial=[(0, 16, 300, 1), (0.1, 256, 600, 1)],
)
# Each peer's package, and its program.
PEERS = {
    ChannelName.WEBHOOK: {"procrastinate": "procrastinate_webhooks", "dbos": "dbos_webhooks"},
    ChannelName.EMAIL: {"django-post-office": "post_office_emails"},
}
TUNING = {"post_office_emails": {"batch": 2000}}
FASTER, SHARE_OF_BARE_EMAIL = 2, 0.8
BARE = "bare loop"


def measure() -> Iterator[Result]:
    with rivals.server() as server:
        for delay, senders, many, rounds in RUNS:
            with receiving(agency.free_port(), agency.free_port(), delay=delay) as receivers:
                for channel, peers in PEERS.items():
                    load = (channel, receivers, senders, many)
                    timers = {"ours": partial(our_rate, *load), BARE: partial(bare_rate, *load)}
                    for package, program in peers.items():
                        timers[rivals.named(package)] = partial(peer_rate, server, program, *load)
                    rates = in_turns(timers, rounds=rounds)
                    yield judged(channel, delay, senders, rates)


def judged(
    channel: ChannelName, delay: float, senders: int, rates: dict[str, list[float]]
) -> Result:
    receiver = f"{delay * 1000:.0f} ms" if delay else "instant"
    name = f"{channel.label}, {receiver} receiver, {senders} senders"
    note = "rounds: " + "; ".join(
        f"{who} {' '.join(f'{rate:.0f}' for rate in each)}" for who, each in rates.items()
    )
    peers = {who: statistics.median(each) for who, each in rates.items()}
    ours, bare = peers.pop("ours"), peers.pop(BARE)
    best = max(peers, key=peers.__getitem__)
    least, target = FASTER * peers[best], f"{FASTER} times as fast"
    if channel == ChannelName.EMAIL and SHARE_OF_BARE_EMAIL * bare < least:
        least = SHARE_OF_BARE_EMAIL * bare
        target = f"{SHARE_OF_BARE_EMAIL:.0%} of the {BARE}'s {bare:,.0f}"
    if least * delay > senders:
        note = f"{senders} senders cannot pass {senders / delay:,.0f} a second; {note}"
    return Result(name, ours, "a second", target, ours >= least, peers[best], best, note=note)


def our_rate(channel: ChannelName, receivers: Receivers, senders: int, many: int) -> float:
    receivers.forget()
    first = prepare(channel, many)[0].pk
    ours = Delivery.objects.filter(pk__gte=first)
    journal = Entry.objects.filter(pk__gt=Entry.objects.latest("pk").pk, subject_id__gte=first)
    settings = environment(receivers.mail_port, receivers.http_port, senders)
    with agency.running("worker", **settings):
        await_arrivals(receivers, many)
        agency.wait_until(
            lambda: not ours.exclude(state=DeliveryState.AUDITED).exists(), "all is audited"
        )
    span = journal.filter(subject_type="delivery").aggregate(first=Min("at"), last=Max("at"))
    return many / float((span["last"] - span["first"]).total_seconds())


def peer_rate(
    server: rivals.Server,
    program: str,
    channel: ChannelName,
    receivers: Receivers,
    senders: int,
    many: int,
) -> float:
    receivers.forget()
    orders = {"many": many, "senders": senders, "port": port_for(channel, receivers)}
    with rivals.running(program, server.new_database(), **orders, **TUNING.get(program, {})):
        await_arrivals(receivers, many)
        time.sleep(2 * receivers.delay)  # For the last answers.
    return receivers.tally().a_second


def await_arrivals(receivers: Receivers, many: int, *, every: float = 0.2) -> None:
    agency.wait_until(lambda: receivers.tally().different >= many, f"{many} arrive", every=every)


def port_for(channel: ChannelName, receivers: Receivers) -> int:
    return receivers.mail_port if channel == ChannelName.EMAIL else receivers.http_port


def environment(mail_port: int, http_port: int, senders: int) -> dict[str, str]:
    return {
        "EMAIL_URL": f"smtp://127.0.0.1:{mail_port}",
        "WORKBENCH_TELEGRAM_URL": f"http://127.0.0.1:{http_port}",
        "WORKBENCH_TELEGRAM_TOKEN": "1:benchmark",
        "WORKBENCH_TELEGRAM_PER_SECOND": "0",
        "WORKBENCH_WEBHOOK_PARTNER_URL": f"http://127.0.0.1:{http_port}",
        "WORKBENCH_WEBHOOK_PARTNER_SECRET": "whsec_" + "bench+mark" * 4,
        "WORKBENCH_SENDERS": str(senders),
    }


def prepare(channel: ChannelName, many: int) -> list[Delivery]:
    people = zip(Case.objects.all(), Recipient.objects.select_related("owner"), strict=False)
    reachable = [
        (case, to)
        for case, to in people
        if not to.route.obstacle and channel in (to.route.channel, ChannelName.WEBHOOK)
    ]
    words: dict[str, Any] = {
        "kind": "benchmark",
        "subject": letter.SUBJECT,
        "language": "en",
    }
    with authority("install", actor=HOST) as current:
        proof, rows = current.prove(), []
        Channel.objects.filter(name=channel).update(is_live=True)
        for number, (case, to) in enumerate(islice(cycle(reachable), many)):
            words["body"] = letter.body(number)
            address = "partner" if channel == ChannelName.WEBHOOK else to.route.address
            row = store.new_row(proof, channel=channel, address=address, **words)
            row.case = case
            if channel != ChannelName.WEBHOOK:
                row.recipient, row.recipient_epoch, row.owner = to, to.epoch, to.owner
            rows.append(row)
        store.add([(proof, row) for row in rows])
    agency.settle()
    return rows


def bare_rate(channel: ChannelName, receivers: Receivers, senders: int, many: int) -> float:
    """Return the rate of the same client libraries sending ready-made bytes, with no database."""
    queue, port = iter(range(many)), port_for(channel, receivers)
    row = Delivery.objects.filter(channel=channel).latest("pk")

    async def mail() -> None:
        message = email.build_message(row, sender=letter.SENDER)
        async with aiosmtplib.SMTP(hostname="127.0.0.1", port=port, local_hostname="us") as client:
            for _ in queue:
                await client.sendmail(letter.SENDER, [row.address], message)

    async def post() -> None:
        async with aiohttp.ClientSession() as session:
            for _ in queue:
                async with session.post(f"http://127.0.0.1:{port}", data=row.body) as response:
                    await response.read()

    async def send_all() -> None:
        send = mail if channel == ChannelName.EMAIL else post
        await asyncio.gather(*(send() for _ in range(senders)))

    return many / seconds(lambda: uvloop.run(send_all()))
