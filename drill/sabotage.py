"""Breaking a copy of the product, to show that the drill notices."""

import shutil
from pathlib import Path

PACKAGES = ("workbench", "deliveries", "reviews", "cutover")
# A file, a line of it, and what takes the line's place.
SABOTAGE = {
    "pin": (
        "workbench/authority/perform.py",
        "capabilities.require_fresh(capability, access, action, subject)",
        "pass",
    ),
    "lock": ("workbench/authority/perform.py", "action.lock(sent.subject_id)", "pass"),
}


def sabotaged(source: Path, copy: Path, name: str) -> Path:
    for package in PACKAGES:
        shutil.copytree(source / package, copy / package)
    file, line, replacement = SABOTAGE[name]
    text = (copy / file).read_text()
    if line not in text:
        raise LookupError(f"{file} no longer has the line: {line}")
    (copy / file).write_text(text.replace(line, replacement))
    return copy
