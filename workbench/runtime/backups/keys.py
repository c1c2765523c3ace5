"""The key file: a copy of an installation's keys, to be kept apart from its backups.

Whoever has both the data and the journal key can rewrite history unseen, so no backup holds it.
"""

import os
from pathlib import Path

from workbench.config import environment
from workbench.runtime.backups import BackupError, archive, files

Keys = dict[str, str]  # By their names in `environment.KEYS`.

MOST_BYTES = 1 << 16


def own() -> Keys:
    return {name: key for name in environment.KEYS if (key := environment.key(name))}


def read(path: Path) -> Keys:
    with path.open(errors="replace") as file:
        lines = file.read(MOST_BYTES).splitlines()
    given = dict(line.strip().partition("=")[::2] for line in lines)
    keys = {
        name: given[variable] for name, variable in environment.KEYS.items() if variable in given
    }
    if "journal" not in keys or min(map(len, keys.values())) < environment.SHORTEST_KEY:
        raise BackupError(f"{path} is not a key file that `workbench backup --keys` wrote.")
    return keys


def copy_to(path: Path) -> None:
    """Never over another installation's file, which may be the only copy of its keys."""
    keys = own()
    if path.resolve().is_relative_to(environment.data_dir().resolve()):
        raise BackupError("A key file in the data directory would be lost with it.")
    if path.exists() and read(path)["journal"] != keys["journal"]:
        raise BackupError(f"{path} holds the keys of another installation.")
    files.put(path, _text(keys))
    _note_copy(keys)


def have_a_copy() -> bool:
    """A key that the environment gives is already kept somewhere else."""
    if os.environ.get(environment.KEYS["journal"]):
        return True
    return _note().exists() and _note().read_text() == archive.key_id(own()["journal"])


def require_usable(keys: Keys) -> None:
    variable = environment.KEYS["journal"]
    if os.environ.get(variable) not in (None, "", keys["journal"]):
        raise BackupError(
            f"{variable} is set to another key than this backup's. Change or unset it."
        )


def install(keys: Keys) -> None:
    """Keys that they displace are kept beside them, since other backups may need those."""
    present = own()
    new = {
        name: key
        for name, key in keys.items()
        if present.get(name) != key and not os.environ.get(environment.KEYS[name])
    }
    if new:
        environment.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        _note().parent.mkdir(mode=0o700, exist_ok=True)
    if "journal" in new and "journal" in present:
        name = f"displaced-{archive.key_id(present['journal'])}"
        files.put(environment.key_path(name), _text(present))
    for name, key in new.items():
        files.put(environment.key_path(name), key)
    _note_copy(keys)


def _text(keys: Keys) -> str:
    heading = f"# Opens the backups that need the journal key {archive.key_id(keys['journal'])}.\n"
    return heading + "".join(f"{environment.KEYS[name]}={key}\n" for name, key in keys.items())


def _note_copy(keys: Keys) -> None:
    if _note().parent.exists():
        files.put(_note(), archive.key_id(keys["journal"]))


def _note() -> Path:
    return environment.key_path("copied")
