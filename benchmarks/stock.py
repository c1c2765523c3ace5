"""Agencies at rest. Each size is made once, and benchmarks work on copies of it."""

import hashlib
import os
import shutil
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from benchmarks.agency import SEED, TIME_ZONE
from benchmarks.scale import scaled

ROOT = Path(__file__).parents[1]
MADE_FROM = [
    *(f"{top}/**/migrations/*.py" for top in ("workbench", "deliveries", "reviews", "cutover")),
    "workbench/demo/**/*.py",
    "benchmarks/agency.py",
    "benchmarks/history/*.py",
]


class Stock:
    def __init__(self, kept: Path, scratch: Path) -> None:
        self.kept, self.scratch = kept.absolute(), scratch
        today = datetime.now(ZoneInfo(TIME_ZONE)).date()
        sources = sorted(path for pattern in MADE_FROM for path in ROOT.glob(pattern))
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
        self.stamp = f"{today} {SEED} {digest}\n"

    def original(self, size: str) -> Path:
        """Made now, unless one was kept that has today's date and this schema and seeding."""
        if size in ("normal", "large"):
            size = scaled(size, trial="trial")
        data, stamp = self.kept / f"agency-{size}", self.kept / f"agency-{size}.stamp"
        if not (stamp.exists() and stamp.read_text() == self.stamp):
            print(f"Making the {size} agency", flush=True)
            start = time.monotonic()
            stamp.unlink(missing_ok=True)
            shutil.rmtree(data, ignore_errors=True)
            inside(data, "make", size).check_returncode()
            stamp.write_text(self.stamp)
            print(f"  That took {time.monotonic() - start:.0f} s", flush=True)
        return data

    def copy(self, size: str) -> Path:
        """The same copy each time, until it is discarded."""
        data = self.scratch / f"copy-{size}"
        if not data.exists():
            # Unlike shutil, cp keeps the owner, which is not us if we are root.
            subprocess.run(["cp", "-a", self.original(size), data], check=True)
            os.sync()  # Or the kernel would be writing it out during the timings.
        return data

    def discard_copy(self, size: str) -> None:
        shutil.rmtree(self.scratch / f"copy-{size}")


def inside(data: Path, *arguments: str | Path) -> "subprocess.CompletedProcess[bytes]":
    """Run `benchmarks.inside` on that data directory, with none of the host's own settings."""
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("WORKBENCH_") and name not in ("DATABASE_URL", "EMAIL_URL")
    }
    command = [sys.executable, "-m", "benchmarks.inside", *arguments]
    return subprocess.run(command, env=own | {"WORKBENCH_DATA": str(data)}, cwd=ROOT, check=False)
