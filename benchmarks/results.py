"""What a benchmark yields, and the timing and judging that benchmarks share."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Result:
    name: str
    ours: float | None  # A median, where there were several samples. None if it was not timed.
    unit: str
    target: str = ""
    met: bool | None = None
    peer: float | None = None
    peer_name: str = ""
    p95: float | None = None
    peer_p95: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        """Ours divided by the peer's."""
        return self.ours / self.peer if self.ours and self.peer else None

    def __str__(self) -> str:
        if self.ours is None:
            return f"{self.name}: UNTIMED. {self.note}"
        parts = [f"{self.name}: {self.ours:,.1f} {self.unit}{_tail(self.p95)}"]
        if self.peer is not None:
            parts.append(f"{self.peer_name} {self.peer:,.1f}{_tail(self.peer_p95)}")
        if self.ratio:
            parts.append(f"ratio {self.ratio:.3g}")
        if self.target:
            parts.append(f"{self.target}: {'met' if self.met else 'MISSED'}")
        return "; ".join(filter(None, [*parts, self.note]))


def _tail(value: float | None) -> str:
    return "" if value is None else f" (p95 {value:,.1f})"


def at_least(name: str, ours: float, unit: str, least: float) -> Result:
    return Result(name, ours, unit, f"at least {least:,g}", ours >= least)


def at_most(name: str, ours: float, unit: str, most: float) -> Result:
    return Result(name, ours, unit, f"at most {most:,g}", ours <= most)


def untimed(name: str, why: str) -> Result:
    return Result(name, None, "", note=why)


def timed(name: str, times: Sequence[float], note: str = "") -> Result:
    return Result(name, statistics.median(times), "ms", p95=p95(times), note=note)


def beside(
    name: str,
    times: Sequence[float],
    peer_name: str,
    peer_times: Sequence[float],
    *,
    faster: float | None = None,
    within: float | None = None,
    note: str = "",
) -> Result:
    """Our median must be so many times `faster` than the peer's, or `within` so many times it."""
    ours, peer = statistics.median(times), statistics.median(peer_times)
    target, met = "", None
    if faster:
        target, met = f"{faster:g} times as fast", ours * faster <= peer
    if within:
        target, met = f"within {within:g} times", ours <= within * peer
    return Result(name, ours, "ms", target, met, peer, peer_name, p95(times), p95(peer_times), note)


def growth(smaller: Iterable[Result], larger: Iterable[Result], most: float) -> Iterator[Result]:
    before = {each.name: each.ours for each in smaller if each.unit == "ms"}
    for each in larger:
        if each.ours and (was := before.get(each.name)):
            target, met = f"within {most:g} times", each.ours <= most * was
            yield Result(each.name, each.ours, "ms", target, met, was, "the smaller agency")


def p95(times: Sequence[float]) -> float:
    """Return the 95th percentile by nearest rank, which under 20 samples is the slowest."""
    return sorted(times)[math.ceil(0.95 * len(times)) - 1]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def milliseconds(work: Callable[[], object]) -> float:
    return seconds(work) * 1000


def in_turns(
    timers: Mapping[str, Callable[[], float]], *, rounds: int, patience: float = math.inf
) -> dict[str, list[float]]:
    """Return each timer's samples. They take turns, so that a busy moment slows them alike.

    One whose samples add up to `patience` sits out the remaining rounds.
    """
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            if sum(times[name]) < patience:
                times[name].append(timer())
    return times


def medians(works: Mapping[str, Callable[[], object]], *, rounds: int) -> dict[str, float]:
    """Return the median time of each piece of work, in milliseconds."""
    timers = {name: partial(milliseconds, work) for name, work in works.items()}
    return {name: statistics.median(each) for name, each in in_turns(timers, rounds=rounds).items()}
