"""A backup is a ZIP of `pg_dump`'s archive, and a manifest that is signed with the journal key.

Loading a dump runs whatever SQL is in it, so nothing is loaded unless its signature is good.
"""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.utils.crypto import constant_time_compare, salted_hmac
from pydantic import AwareDatetime, BaseModel, ValidationError

from workbench.runtime.backups import BackupError

FORMAT = 1
DUMP, MANIFEST, SIGNATURE = "database.dump", "manifest.json", "manifest.mac"
CHUNK_BYTES = 1 << 20
# What zipfile raises on bytes that are not as they were written.
DAMAGE = (BadZipFile, KeyError, EOFError, ValueError, RuntimeError, zlib.error, OSError)


class ManifestHeader(BaseModel):
    """Every format's manifest has these fields, so that any version can say why it refuses one."""

    format: int
    key_id: str


class Manifest(ManifestHeader):
    taken_at: AwareDatetime
    server_version: int
    dump_version: int
    schema_name: str
    migrations: list[tuple[str, str]]
    digest: str


@dataclass(frozen=True)
class Archive:
    """An archive is an open backup whose every byte has been checked."""

    zipped: ZipFile
    manifest: Manifest

    def dump(self) -> Iterator[bytes]:
        with _reporting_damage(self.zipped.filename), self.zipped.open(DUMP) as member:
            yield from chunks_of(member)


def key_id(key: str) -> str:
    return _sign(b"key id", key)[:12]


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK_BYTES), b"")


def write(file: IO[bytes], dump: Iterable[bytes], *, key: str, **fields: Any) -> None:
    digest = hashlib.sha256()
    with ZipFile(file, "w") as zipped:
        with zipped.open(DUMP, "w", force_zip64=True) as member:
            for chunk in dump:
                digest.update(chunk)
                member.write(chunk)
        manifest = Manifest(format=FORMAT, key_id=key_id(key), digest=digest.hexdigest(), **fields)
        text = manifest.model_dump_json().encode()
        zipped.writestr(MANIFEST, text)
        zipped.writestr(SIGNATURE, _sign(text, key))


def unverified_header(path: Path) -> ManifestHeader:
    """Return the manifest's header without checking its signature, to learn which key it needs."""
    with _unzipped(path) as zipped, _reporting_damage(path):
        return ManifestHeader.model_validate_json(_read_member(zipped, MANIFEST))


@contextmanager
def verified(path: Path, key: str) -> Iterator[Archive]:
    """Yield the open backup, once its key, signature, format and digest have been checked."""
    with _unzipped(path) as zipped:
        with _reporting_damage(path):
            text, signature = _read_member(zipped, MANIFEST), _read_member(zipped, SIGNATURE)
            header = ManifestHeader.model_validate_json(text)
        if header.key_id != key_id(key):
            raise BackupError(
                f"{path} needs the journal key {header.key_id}, which is not the one here. "
                "Give its installation's key file with --keys."
            )
        if not constant_time_compare(signature, _sign(text, key)):
            raise _altered(path)
        if header.format > FORMAT:
            raise too_new(path)
        archive, digest = Archive(zipped, Manifest.model_validate_json(text)), hashlib.sha256()
        for chunk in archive.dump():
            digest.update(chunk)
        if digest.hexdigest() != archive.manifest.digest:
            raise _altered(path)
        yield archive


def too_new(path: Path) -> BackupError:
    return BackupError(f"{path} was made by a newer version of the workbench. Upgrade this one.")


@contextmanager
def _unzipped(path: Path) -> Iterator[ZipFile]:
    with path.open("rb") as file:
        with _reporting_damage(path):
            zipped = ZipFile(file)
        with zipped:
            yield zipped


@contextmanager
def _reporting_damage(path: object) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, ValidationError) as error:
        raise BackupError(
            f"{path} is damaged or cut short, or is not a file that `workbench backup` wrote."
        ) from error


def _read_member(zipped: ZipFile, name: str) -> bytes:
    with zipped.open(name) as member:
        return member.read(CHUNK_BYTES)


def _altered(path: Path) -> BackupError:
    return BackupError(f"{path} was altered after it was written.")


def _sign(text: bytes, key: str) -> str:
    return salted_hmac("backup", text, secret=key, algorithm="sha256").hexdigest()
