"""Duplicates when a worker is killed with messages in flight, and then started again."""

import time
from collections.abc import Iterator

from benchmarks import agency, rivals
from benchmarks.receivers import Receivers, receiving
from benchmarks.results import Result
from benchmarks.sending import PEERS, await_arrivals, environment, port_for, prepare
from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import Delivery

SIZE = "small"
SENDERS, MESSAGES, KILL_AFTER, DELAY = 16, 300, 140, 0.1


def measure() -> Iterator[Result]:
    ports = agency.free_port(), agency.free_port()
    with rivals.server() as server, receiving(*ports, delay=DELAY) as receivers:
        for channel, peers in PEERS.items():
            ours, unknown = our_duplicates(channel, receivers)
            for package, program in peers.items():
                yield Result(
                    f"{channel.label}, {SENDERS} senders, beside {package}",
                    ours,
                    "duplicates",
                    "none",
                    ours == 0,
                    peer_duplicates(program, server.new_database(), channel, receivers),
                    rivals.named(package),
                    note=f"we left {unknown} as unknown, for a person to settle",
                )


def our_duplicates(channel: ChannelName, receivers: Receivers) -> tuple[int, int]:
    """Return the numbers of duplicates and unknown rows, once the dead worker's leases end."""
    receivers.forget()
    rows = Delivery.objects.filter(pk__gte=prepare(channel, MESSAGES)[0].pk)
    unfinished = rows.exclude(state__in=[DeliveryState.AUDITED, DeliveryState.UNKNOWN])
    settings = environment(receivers.mail_port, receivers.http_port, SENDERS)
    settings["WORKBENCH_SEND_SECONDS"] = "2"
    with agency.running("worker", **settings) as worker:
        await_arrivals(receivers, KILL_AFTER, every=0.005)
        worker.kill()
    with agency.running("worker", **settings):
        agency.wait_until(lambda: not unfinished.exists(), "every row has ended")
        time.sleep(1)
    tally, unknown = receivers.tally(), rows.filter(state=DeliveryState.UNKNOWN).count()
    assert unknown, "The kill fell between sends."
    assert tally.different + unknown >= MESSAGES
    return tally.duplicates, unknown


def peer_duplicates(program: str, database: str, channel: ChannelName, receivers: Receivers) -> int:
    receivers.forget()
    orders = {"many": MESSAGES, "senders": SENDERS, "port": port_for(channel, receivers)}
    with rivals.running(program, database, **orders):
        await_arrivals(receivers, KILL_AFTER, every=0.005)
    with rivals.running(program, database, **orders, is_restart=True):
        await_arrivals(receivers, MESSAGES)
        time.sleep(1)
    return receivers.tally().duplicates
