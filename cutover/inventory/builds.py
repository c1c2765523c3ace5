"""A build is identified by a digest of its source files."""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from django.db import models
from django.utils.translation import gettext_lazy as _

ROOT = Path(__file__).parents[2]
PACKAGES = ("cutover", "deliveries", "reviews", "workbench")
ASSET_FOLDERS = ("locale", "static", "templates")
# Named, so that bytecode and an editor's leftovers, which differ by machine, do not count.
SOURCE_SUFFIXES = {".py", ".html", ".jinja", ".toml", ".txt", ".css", ".js", ".svg", ".po", ".mo"}
LENGTH = 12


class Protection(models.TextChoices):
    """This build enforces all of these. An older build reports only those that it has."""

    SIGN_IN = "sign_in", _("sign-in")
    KEYS = "keys", _("keys")
    FENCES = "fences", _("payment locks")
    TOMBSTONES = "tombstones", _("final answers to partners")


@cache
def current() -> str:
    """Return this process's build. Call it at start-up, before an upgrade changes the files."""
    return identify(ROOT)


def identify(root: Path) -> str:
    """Return a digest of the source, which is the same for a checkout and for its wheel."""
    digest = sha256()
    for name, path in sorted(_sources(root)):
        content = path.read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:LENGTH]


def _sources(root: Path) -> Iterator[tuple[str, Path]]:
    """Yield each source file with the name that it has in the wheel."""
    for folder in (*PACKAGES, *ASSET_FOLDERS):
        prefix = "workbench/" if folder in ASSET_FOLDERS else ""
        for path in (root / folder).rglob("*"):
            name = path.relative_to(root).as_posix()
            if path.suffix in SOURCE_SUFFIXES and "/." not in name and path.is_file():
                yield prefix + name, path
