"""One run: each benchmark on each of its sizes, and the results of them all."""

import json
import time
from collections.abc import Iterable
from dataclasses import asdict, replace
from types import ModuleType
from typing import Any

from benchmarks.results import Result, growth
from benchmarks.stock import Stock, inside


def sizes_of(module: ModuleType) -> tuple[str, ...]:
    return (module.SIZE,) if isinstance(module.SIZE, str) else module.SIZE


class Run:
    def __init__(self, stock: Stock, *, skipped_size: str | None) -> None:
        self.stock, self.skipped_size = stock, skipped_size
        self.results: list[Result] = []
        self.failed: list[str] = []

    def add(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix("benchmarks.")
        sizes = [size for size in sizes_of(module) if size != self.skipped_size]
        found = []
        for size in sizes:
            found.append(self._measure(name, size))
            self._keep(f"{name}, {size}", found[-1])
            if not getattr(module, "ONLY_READS", False):
                self.stock.discard_copy(size)
        if len(found) == 2 and hasattr(module, "MOST_GROWTH"):
            grown = list(growth(found[0], found[1], module.MOST_GROWTH))
            heading = f"{name}, {sizes[1]} beside {sizes[0]}"
            self._keep(heading, grown)
            missed = [f"  {each}" for each in grown if not each.met]
            print(f"{heading}: {len(missed)} of {len(grown)} missed", *missed, sep="\n", flush=True)

    def records(self) -> list[dict[str, Any]]:
        return [asdict(each) | {"ratio": each.ratio} for each in self.results]

    def summary(self) -> str:
        verdicts = [each.met for each in self.results]
        left = sum(each.ours is None for each in self.results)
        failed = "".join(f" FAILED: {heading}." for heading in self.failed)
        return (
            f"{verdicts.count(True)} met, {verdicts.count(False)} missed, {left} untimed.{failed}"
        )

    def _measure(self, name: str, size: str) -> list[Result]:
        print(f"{name}, {size}", flush=True)
        start, saved = time.monotonic(), self.stock.scratch / "results.jsonl"
        saved.write_text("")
        status = inside(self.stock.copy(size), "measure", name, saved).returncode
        results = [Result(**json.loads(line)) for line in saved.read_text().splitlines()]
        if status:
            self.failed.append(f"{name}, {size}")
            results.append(Result("the rest", None, "", "runs to its end", met=False))
        print(f"  That took {time.monotonic() - start:.0f} s", flush=True)
        return results

    def _keep(self, heading: str, results: Iterable[Result]) -> None:
        self.results += [replace(each, name=f"{heading}: {each.name}") for each in results]
