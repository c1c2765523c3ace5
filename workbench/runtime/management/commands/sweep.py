from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from typing import Any

import orjson

from reviews.agreements.models import Agreement
from reviews.sweep.models import Leg
from reviews.sweep.rules import SweepRules
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.runtime import command

YEARS = range(1900, 3000)


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError as error:
        raise ArgumentTypeError(f"{text!r} is not a real date, written as YYYY-MM-DD.") from error
    if day.year not in YEARS:
        raise ArgumentTypeError(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
    return day


class Command(command.Command):
    help = "List each leg's candidates, held back or not. This only observes, and writes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--as-of", type=_day, metavar="DATE", help="today, unless given")
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *, as_of: date | None, json: bool, **options: Any) -> None:
        access = AccessContext.of(HOST)
        legs = SweepRules(access.policy, as_of or access.today)
        references = Agreement.visible_to(access).values_list("case__reference", flat=True)
        found = {leg.value: sorted(references.filter(legs.candidate(leg))) for leg in Leg}
        if json:
            self.stdout.write(orjson.dumps(found).decode())
            return
        self.stdout.write(f"Candidates as of {legs.day}, held back or not:")
        for leg, each in found.items():
            self.stdout.write("\n  ".join([f"{leg}: {len(each):,}", *each]))
