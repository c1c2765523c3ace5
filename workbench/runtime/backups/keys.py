"""A key file is a copy of an installation's keys, to be kept apart from its backups.

Whoever has both the data and the journal key can rewrite history unseen, so no backup holds it.
"""

import os
from pathlib import Path

from workbench.config import environment
from workbench.runtime import private_files
from workbench.runtime.backups import BackupError, archive

Keys = dict[str, str]  # By their names in `environment.KEYS`.

MAX_BYTES = 1 << 16


def own() -> Keys:
    return {name: key for name in environment.KEYS if (key := environment.key(name))}


def read(path: Path) -> Keys:
    with path.open(errors="replace") as file:
        lines = file.read(MAX_BYTES).splitlines()
    given = dict(line.strip().partition("=")[::2] for line in lines)
    keys = {
        name: given[variable] for name, variable in environment.KEYS.items() if variable in given
    }
    if "journal" not in keys or min(map(len, keys.values())) < environment.SHORTEST_KEY:
        raise BackupError(f"{path} is not a key file that `workbench backup --keys` wrote.")
    return keys


def copy_to(path: Path) -> None:
    """Write the key file, but never over another installation's, which may be its only copy."""
    keys = own()
    if path.resolve().is_relative_to(environment.data_dir().resolve()):
        raise BackupError("A key file in the data directory would be lost with it.")
    if path.exists() and read(path)["journal"] != keys["journal"]:
        raise BackupError(f"{path} holds the keys of another installation.")
    private_files.write(path, _text(keys))
    _record_copy(keys)


def is_copied() -> bool:
    """Return whether the journal key has a copy. One from the environment is assumed to."""
    if os.environ.get(environment.KEYS["journal"]):
        return True
    return _copy_record().exists() and _copy_record().read_text() == archive.key_id(
        own()["journal"]
    )


def require_usable(keys: Keys) -> None:
    variable = environment.KEYS["journal"]
    if os.environ.get(variable) not in (None, "", keys["journal"]):
        raise BackupError(
            f"{variable} is set to another key than this backup's. Change or unset it."
        )


def install(keys: Keys) -> None:
    """Store these keys. Any that they replace are kept, because other backups may need them."""
    present = own()
    new = {
        name: key
        for name, key in keys.items()
        if present.get(name) != key and not os.environ.get(environment.KEYS[name])
    }
    if new:
        environment.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        _copy_record().parent.mkdir(mode=0o700, exist_ok=True)
    if "journal" in new and "journal" in present:
        name = f"displaced-{archive.key_id(present['journal'])}"
        private_files.write(environment.key_path(name), _text(present))
    for name, key in new.items():
        private_files.write(environment.key_path(name), key)
    _record_copy(keys)


def _text(keys: Keys) -> str:
    heading = f"# Opens the backups that need the journal key {archive.key_id(keys['journal'])}.\n"
    return heading + "".join(f"{environment.KEYS[name]}={key}\n" for name, key in keys.items())


def _record_copy(keys: Keys) -> None:
    if _copy_record().parent.exists():
        private_files.write(_copy_record(), archive.key_id(keys["journal"]))


def _copy_record() -> Path:
    return environment.key_path("copied")
