"""The first 50 open reviews, beside peers that hold as many open items in each office.

The admin is timed twice. The targets are set against its grants on each item. With grants on
offices alone it is much quicker, and there we ask to be twice as fast, as of any peer.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks import agency, bare, rivals
from benchmarks.results import Result, beside, in_turns, milliseconds
from benchmarks.scale import scaled
from benchmarks.visitor import Visitor
from reviews.agreements.models import Agreement
from workbench.demo.caseload import SIZES

SIZE = ("normal", "large")
ONLY_READS = True
MOST_GROWTH = 1.5
ROUNDS, PATIENCE_MS = scaled(40, trial=5), 10_000
PEOPLE = {"county": "supervisor", "state": "lead"}
FASTER = {"normal": {"county": 3, "state": 8}, "large": {"county": 8, "state": 50}}


def measure() -> Iterator[Result]:
    open_items = agency.open_reviews()
    size = "large" if Agreement.objects.count() >= SIZES["large"].agreements else "normal"
    with (
        rivals.server() as server,
        rivals.running("admin_queue", server.new_database(), open_items=open_items) as admin,
        rivals.running("flow_queue", server.new_database(), open_items=open_items) as flow,
    ):
        guardian = f"{rivals.named('django')} admin with {rivals.named('django-guardian')}"
        for scope, username in PEOPLE.items():
            page = partial(Visitor(username).get_full_page, "/reviews/?tab=open", "data-record=")
            timers = {
                "ours": partial(milliseconds, page),
                "bare": bare.timer(scope),
                "item": partial(admin.milliseconds, f"{scope} by item"),
                "office": partial(admin.milliseconds, f"{scope} by office"),
                "flow": partial(flow.milliseconds, scope),
            }
            in_turns(timers, rounds=2)  # This also waits for the peers' seeding.
            times = in_turns(timers, rounds=ROUNDS, patience=PATIENCE_MS)
            ours, faster = times["ours"], FASTER[size][scope]
            seen = open_items[0] if scope == "county" else sum(open_items)
            note = f"{seen:,} of {sum(open_items):,} open items"
            for name, peer_name, key, target in [
                ("the admin, granting items", guardian, "item", faster),
                ("the admin, granting offices", guardian, "office", 2),
                ("Viewflow", rivals.named("django-viewflow"), "flow", faster),
            ]:
                name = f"{scope}, beside {name}"
                yield beside(name, ours, peer_name, times[key], faster=target, note=note)
            name = f"{scope}, beside the {bare.NAME}"
            yield beside(name, ours, bare.NAME, times["bare"], within=bare.LIST, note=note)
