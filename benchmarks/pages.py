"""Every page, with each tab, sort, filter and search and a deep page, beside a bare view."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from secrets import token_hex

from django.conf import settings

from benchmarks import agency, bare
from benchmarks.results import Result, beside, in_turns, milliseconds, untimed
from benchmarks.scale import scaled
from benchmarks.tour import ELSEWHERE, Stop, Tour, routes
from benchmarks.visitor import Stranger, Visitor

SIZE = ("normal", "large")
ONLY_READS = True
MOST_GROWTH = 1.5
ROUNDS, PATIENCE_MS = scaled(5, trial=2), 600


def measure() -> Iterator[Result]:
    unreached = set(routes()) - ELSEWHERE
    settings.METRICS_TOKEN = token_hex()
    stranger = Stranger(authorization=f"Bearer {settings.METRICS_TOKEN}")
    for scope, usernames in agency.PEOPLE.items():
        tour = Tour([*map(Visitor, usernames), *([stranger] if scope == "state" else [])])
        unreached -= tour.stops.keys()
        for url, error in tour.errors.items():
            yield Result(f"{scope}: {url}", None, "", "opens", met=False, note=error)

        for name in sorted(name for name in tour.too_slow if tour.stops[name].is_list):
            yield untimed(f"{scope}: {name}, variations", "The page itself is too slow.")
        timers = {name: _timer(stop) for name, stop in sorted(tour.stops.items())}
        # The bare view takes several turns in each round, spread among the others.
        turns, yardstick = {}, bare.timer(scope)
        for index, name in enumerate(timers):
            turns[name] = timers[name]
            if index % 25 == 0:
                turns[f"{bare.NAME} {index}"] = yardstick
        times = in_turns(turns, rounds=ROUNDS, patience=PATIENCE_MS)
        bare_times = [each for name in times.keys() - timers.keys() for each in times[name]]
        for name in timers:
            stop = tour.stops[name]
            yield beside(
                f"{scope}: {name}",
                times[name],
                bare.NAME,
                bare_times,
                within=bare.LIST if stop.is_list else bare.OTHER,
                note=f"{stop.visitor.username} at {stop.urls[0]}",
            )
    for name in sorted(unreached):
        yield untimed(name, "Nobody on the tour was led to it and allowed to open it.")


def _timer(stop: Stop) -> Callable[[], float]:
    urls = cycle(stop.urls)
    return lambda: milliseconds(partial(stop.visitor.get, next(urls)))
