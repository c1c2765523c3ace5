from django.core.files.uploadedfile import UploadedFile

from workbench.authority.forms import file_digest
from workbench.authority.proofs import Proof
from workbench.database.bulk import insert
from workbench.files.models import Part, StoredFile

PART_BYTES = 1 << 20


def save_file(upload: UploadedFile, *, proof: Proof) -> StoredFile:
    proof.require("review.submit", "import.upload", on=proof.subject)
    file = StoredFile.objects.create(
        name=upload.name or "", size=upload.size or 0, digest=file_digest(upload)
    )
    for data in upload.chunks(PART_BYTES):
        insert([Part(file=file, data=data)])
    return file
