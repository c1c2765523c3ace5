"""Keeps the files of a refused form, since a page cannot put them back into a file input.

The form comes back with a ticked box for each file, whose value is the file's digest and name.
Sending the form with that box is the same as choosing the file again.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils import timezone
from django.utils.datastructures import MultiValueDict

from workbench.authority.forms import FormAction, file_digest
from workbench.authority.models import KeptFile, KeptPart, Person
from workbench.forms.fields import MEGABYTE, FileField, FilesField, MissingFile

# Room for two of the largest imports. Past either limit, a person's oldest files make way.
MOST_BYTES_EACH = 500 * MEGABYTE
MOST_FILES_EACH = 100
BOX = re.compile(r"([0-9a-f]{64}):(?!\.\.?\Z)([^/\\\x00]+)")

Files: TypeAlias = "MultiValueDict[str, UploadedFile]"


@dataclass(frozen=True)
class KeptFiles:
    """The files that are kept for one person's form for one action on one record."""

    person: Person
    action: FormAction[Any]
    subject_id: int

    def keep(self, data: QueryDict, files: Files) -> QueryDict:
        """Store the files, and return the answers with a ticked box for each of them."""
        data = data.copy()
        for name, field in self._fields().items():
            fitting = [
                file for file in files.getlist(name) if 0 < (file.size or 0) <= field.most_bytes
            ]
            data.setlist(f"{name}_kept", [f"{self._store(file)}:{file.name}" for file in fitting])
        return data

    def add_ticked(self, data: QueryDict, files: Files) -> None:
        """Add to `files` each kept file whose box is ticked, unless a new choice replaces it."""
        for name, field in self._fields().items():
            chosen, boxes = files.getlist(name), data.getlist(f"{name}_kept")[:MOST_FILES_EACH]
            if not boxes or (chosen and not isinstance(field, FilesField)):
                continue
            again = {f"{file_digest(file)}:{file.name}" for file in chosen}
            ticked = (BOX.fullmatch(box[:400]) for box in dict.fromkeys(boxes) if box not in again)
            files.setlist(name, [*(self._load(*box.groups()) for box in ticked if box), *chosen])

    def forget(self) -> None:
        if self._fields():
            self._stored().delete()

    def _fields(self) -> dict[str, FileField]:
        fields = self.action.form.base_fields
        return {name: field for name, field in fields.items() if isinstance(field, FileField)}

    def _stored(self) -> QuerySet[KeptFile]:
        return KeptFile.objects.filter(
            person=self.person, action=self.action.code, subject_id=self.subject_id
        )

    def _store(self, file: UploadedFile) -> str:
        digest, now = file_digest(file), timezone.now()
        if self._stored().filter(digest=digest).update(kept_at=now):
            return digest
        with transaction.atomic():
            kept = KeptFile.objects.create(
                person=self.person,
                action=self.action.code,
                subject_id=self.subject_id,
                digest=digest,
                size=file.size or 0,
                kept_at=now,
            )
            for part in file.chunks(MEGABYTE):
                KeptPart.objects.create(file=kept, data=part)
        theirs, total = KeptFile.objects.filter(person=self.person), 0
        for newer, (pk, size) in enumerate(theirs.order_by("-kept_at").values_list("pk", "size")):
            if (total := total + size) > MOST_BYTES_EACH or newer >= MOST_FILES_EACH:
                theirs.filter(pk=pk).delete()
        return digest

    def _load(self, digest: str, name: str) -> UploadedFile:
        if kept := self._stored().filter(digest=digest).first():
            file = TemporaryUploadedFile(name, "application/octet-stream", kept.size, None)
            # The other press of a double click may be deleting the parts as they are read.
            with suppress(KeptPart.DoesNotExist):
                for pk in kept.parts.order_by("pk").values_list("pk", flat=True):
                    file.write(bytes(KeptPart.objects.get(pk=pk).data))
            if file.tell() == kept.size:
                file.seek(0)
                return file
            file.close()
        return MissingFile(name, digest)
