"""Writing a private file so that it exists whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp

from workbench.runtime.backups import BackupError


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A draft of mode 0600 beside `path`, which takes its place only if the body ends well."""
    if not path.parent.is_dir():
        raise BackupError(f"There is no directory {path.parent}.")
    if path.exists() and not path.is_file():
        raise BackupError(f"{path} is not a plain file.")
    try:
        descriptor, name = mkstemp(prefix=f".{path.name}.", suffix=".partial", dir=path.parent)
    except OSError as error:
        raise BackupError(f"Cannot write {path}: {error.strerror}.") from error
    draft = Path(name)
    try:
        yield draft
        os.fsync(descriptor)
        draft.replace(path)
    finally:
        os.close(descriptor)
        draft.unlink(missing_ok=True)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def put(path: Path, text: str) -> None:
    with drafted(path) as draft:
        draft.write_text(text)
