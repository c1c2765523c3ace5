import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from drill.checker.facts import Facts
from drill.checker.promises import PROMISES

MOST_SHOWN = 10


def tally(title: str, kinds: Iterable[str]) -> None:
    counts = Counter(kinds)
    parts = ", ".join(f"{many:,} {kind}" for kind, many in counts.most_common())
    print(f"{counts.total():,} {title}: {parts}")


def main(directory: str, agency_url: str, payer_url: str) -> int:
    facts = Facts(Path(directory), agency_url, payer_url)
    tally("faults", (fault.name for fault in facts.seen("fault")))
    tally("actions", (f"answered {action.told[-1][0]}" for action in facts.actions))
    tally("took effect", (action.code for action in facts.effects))
    tally(
        "deliveries", (state for (state,) in facts.agency("SELECT state FROM deliveries_delivery"))
    )
    tally(
        "admissions", (stage for (stage,) in facts.agency("SELECT stage FROM commands_admission"))
    )
    broken = 0
    for promise in PROMISES:
        breaches = list(promise(facts))
        broken += bool(breaches)
        print(f"BROKEN {len(breaches)} times:" if breaches else "Kept:", promise.__doc__)
        for breach in breaches[:MOST_SHOWN]:
            print("   ", breach)
    return int(broken > 0)


sys.exit(main(*sys.argv[1:]))
