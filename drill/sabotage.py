"""Breaking a copy of the product, to show that the drill notices."""

import shutil
from pathlib import Path

FOLDERS = ("workbench", "deliveries", "reviews", "cutover", "templates", "static", "locale")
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
    for folder in FOLDERS:
        shutil.copytree(source / folder, copy / folder)
    file, line, replacement = SABOTAGE[name]
    text = (copy / file).read_text()
    if line not in text:
        raise LookupError(f"{file} no longer has the line: {line}")
    (copy / file).write_text(text.replace(line, replacement))
    return copy
