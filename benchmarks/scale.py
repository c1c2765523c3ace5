"""A trial run is tiny. It shows that the benchmarks work, and its figures mean little."""

import os
from typing import TypeVar

TRIAL = "BENCHMARK_TRIAL"

T = TypeVar("T")


def scaled(full: T, *, trial: T) -> T:
    return trial if os.environ.get(TRIAL) else full
