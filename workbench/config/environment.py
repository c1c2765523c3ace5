"""Where this installation's data, keys and database are. It is read before Django is set up."""

import os
import re
import secrets
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

PORT = 8000
KEYS = {"secret": "WORKBENCH_SECRET_KEY", "journal": "WORKBENCH_JOURNAL_KEY"}
SHORTEST_KEY = 32
BARE_PERCENT = r"%(?![0-9A-Fa-f]{2})"
# Set by the command line, for the time that it holds the private cluster.
PRIVATE_DATABASE = "WORKBENCH_PRIVATE_DATABASE"

N = TypeVar("N", int, float)


def data_dir(default_name: str = "workbench") -> Path:
    if chosen := os.environ.get("WORKBENCH_DATA"):
        return Path(os.path.expanduser(chosen)).absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / default_name


def database_url() -> str:
    url = os.environ.get("DATABASE_URL") or os.environ.get(PRIVATE_DATABASE, "postgresql:///")
    with suppress(ValueError):
        parts = urlsplit(url)
        # libpq would quote a password with a bare % or @ in its complaint.
        is_encoded = parts.netloc.count("@") < 2 and not re.search(BARE_PERCENT, url)
        if parts.scheme in ("postgres", "postgresql") and parts.port != 0 and is_encoded:
            return url
    # The value is not repeated, since it may hold a password.
    raise ImproperlyConfigured(
        "DATABASE_URL must look like postgresql://user:password@host:5432/name, "
        "with any punctuation in the password percent-encoded."
    )


def public_url() -> str:
    """The address that people type, as a browser would give it in an Origin header."""
    url = (os.environ.get("WORKBENCH_URL") or f"http://127.0.0.1:{PORT}").lower().rstrip("/")
    with suppress(ValueError):
        parts = urlsplit(url)
        usual_port = {"http": 80, "https": 443}.get(parts.scheme)
        is_bare = url == f"{parts.scheme}://{parts.netloc}" and not {"@", " "} & set(url)
        if usual_port and is_bare and parts.hostname and parts.port != 0:
            return url.removesuffix(f":{usual_port}")
    raise ImproperlyConfigured("WORKBENCH_URL must look like https://workbench.example.org.")


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


def number(name: str, default: N, *, least: N, most: N) -> N:
    """A variable's value, of the default's type."""
    with suppress(ValueError):
        if least <= (value := type(default)(os.environ.get(name) or default)) <= most:
            return value
    kind = "a whole number" if isinstance(default, int) else "a number"
    raise ImproperlyConfigured(f"{name} must be {kind} from {least:g} to {most:g}.")


def choice(name: str, default: str, *others: str) -> str:
    if (value := os.environ.get(name, "").strip().lower() or default) in (default, *others):
        return value
    raise ImproperlyConfigured(f"{name} must be {' or '.join([default, *others])}.")


def remember_served_url(url: str) -> None:
    # A web process whose keys and database are elsewhere needs no directory that it can write.
    with suppress(OSError):
        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        (data_dir() / "url").write_text(url)


def served_url() -> str:
    """Where pages were last served from this data directory. Empty if they never were."""
    try:
        return (data_dir() / "url").read_text()
    except OSError:
        return ""


def key(name: str) -> str:
    """From the environment, else the data directory. Empty if there is none yet."""
    path = key_path(name)
    if found := os.environ.get(KEYS[name]):
        source = KEYS[name]
    elif path.exists():
        source, found = str(path), path.read_text().strip()
    else:
        return ""
    if len(found) < SHORTEST_KEY:
        raise ImproperlyConfigured(
            f"The {name} key in {source} must have at least {SHORTEST_KEY} characters."
        )
    return found


def make_missing_keys() -> None:
    for path in (key_path(name) for name in KEYS if not key(name)):
        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        # Linked into place whole, so that two commands that start together agree on one key.
        with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(_new_key())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)


def lend_missing_keys() -> None:
    """For a command that signs nothing, and should leave no directory behind."""
    os.environ.update({variable: _new_key() for name, variable in KEYS.items() if not key(name)})


def _new_key() -> str:
    return secrets.token_urlsafe(48)


def key_path(name: str) -> Path:
    return data_dir() / "keys" / name
