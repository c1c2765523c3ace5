"""These functions write a file of mode 0600 so that it exists whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp

from django.core.management import CommandError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file beside `path`, which takes its place only if the body succeeds."""
    if not path.parent.is_dir():
        raise CommandError(f"There is no directory {path.parent}.")
    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not a plain file.")
    try:
        descriptor, name = mkstemp(prefix=f".{path.name}.", suffix=".partial", dir=path.parent)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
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


def write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text)
