"""What code this process runs, and what that code enforces."""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from django.db import models
from django.utils.translation import gettext_lazy as _

ROOT = Path(__file__).parents[2]
PACKAGES = ("cutover", "deliveries", "reviews", "workbench")
# Named, so that bytecode and an editor's leftovers, which differ by machine, do not count.
SOURCES = {".py", ".html", ".txt", ".toml", ".css", ".js", ".svg", ".po", ".mo"}
LENGTH = 12


class Protection(models.TextChoices):
    """This build enforces them all. A process reports its own, so an older one lacks newer ones."""

    SIGN_IN = "sign_in", _("sign-in")
    KEYS = "keys", _("keys")
    FENCES = "fences", _("fences")
    TOMBSTONES = "tombstones", _("tombstones")


@cache
def current() -> str:
    """Ask at start-up: an upgrade changes the files, but not what a running process has loaded."""
    return identify(ROOT)


def identify(root: Path) -> str:
    """A digest of the source, which is the same for a checkout and for the wheel made from it."""
    digest = sha256()
    for name in sorted(_sources(root)):
        content = (root / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:LENGTH]


def _sources(root: Path) -> Iterator[str]:
    for package in PACKAGES:
        for path in (root / package).rglob("*"):
            name = path.relative_to(root).as_posix()
            if path.suffix in SOURCES and "/." not in name and path.is_file():
                yield name
