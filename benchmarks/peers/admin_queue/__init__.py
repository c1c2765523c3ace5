"""Django admin with guardian's direct keys, granting each item or else each office."""

from functools import partial

from benchmarks.peers import site
from benchmarks.visitor import Visitor


def main(open_items: list[int]) -> None:
    site.set_up_pages(["django.contrib.admin", __name__], urls=f"{__name__}.urls")
    from benchmarks.peers.admin_queue.seeding import seed

    seed(open_items)
    site.serve(
        {
            f"{scope} by {granted}": partial(
                Visitor(scope).get_full_page, f"/{granted}/admin_queue/item/", "field-reference"
            )
            for scope in ("county", "state")
            for granted in ("item", "office")
        }
    )
