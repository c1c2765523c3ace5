"""Viewflow: a review is a process with one task, which those granted its office may take."""

from functools import partial

from benchmarks.peers import site
from benchmarks.visitor import Visitor


def main(open_items: list[int]) -> None:
    apps = ["viewflow", "viewflow.workflow", __name__]
    site.set_up_pages(apps, urls=f"{__name__}.flows")
    from benchmarks.peers.flow_queue.deciding import Decider
    from benchmarks.peers.flow_queue.seeding import seed

    seed(open_items)
    queues = {
        scope: partial(Visitor(scope).get_full_page, "/review/queue/", '/">#')
        for scope in ("county", "state")
    }
    decider = Decider(Visitor("county"))
    site.serve({**queues, "choose": decider.choose, "decide": decider.decide})
