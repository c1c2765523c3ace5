"""The process that holds one installation: `make SIZE`, or `measure NAME FILE`."""

import json
import os
import signal
import sys
from dataclasses import asdict
from importlib import import_module

import django

from workbench.config import environment
from workbench.runtime.cluster import private_database


def make(size: str) -> None:
    import_module("benchmarks.agency").make(size)


def measure(name: str, saved: str) -> None:
    """Run a benchmark, saving each result as it comes so that a failure loses none before it."""
    with open(saved, "w", buffering=1) as file:
        for result in import_module(f"benchmarks.{name}").measure():
            print(f"  {result}", flush=True)
            print(json.dumps(asdict(result)), file=file)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the database is stopped.
    with private_database(environment.data_dir()) as url:
        os.environ["DATABASE_URL"] = url
        environment.make_missing_keys()
        django.setup()
        verb, *arguments = sys.argv[1:]
        (make if verb == "make" else measure)(*arguments)
