"""What the outside world saw, written down as it happens for the checker to read."""

import json
import time
from pathlib import Path
from typing import Any


class Evidence:
    """One file of JSON lines. Every time in it is from this process's monotonic clock."""

    def __init__(self, directory: Path) -> None:
        self.file = (directory / "evidence.jsonl").open("w", buffering=1)

    def note(self, kind: str, **facts: Any) -> None:
        self.file.write(json.dumps({"kind": kind, "at": time.monotonic(), **facts}) + "\n")
