from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from workbench.authority.proofs import Proof
from workbench.files.store import save_file
from workbench.imports.loading import Summary
from workbench.imports.models import Upload, UploadState
from workbench.tables import Problem


def add_upload(answers: dict[str, Any], *, proof: Proof) -> Upload:
    proof.require("import.upload")
    upload = Upload.objects.create(
        kind=answers["kind"],
        file=save_file(answers["file"], proof=proof),
        date_order=answers["date_order"],
        encoding=answers["encoding"],
        payable_from=answers["payable_from"],
        uploaded_by=proof.access.person,
        uploaded_at=proof.access.now,
    )
    proof.record(upload, after={"file_digest": upload.file.digest})
    return upload


def set_state(
    upload: Upload,
    state: UploadState,
    *,
    proof: Proof,
    summary: Summary | None = None,
    problems: Sequence[Problem] = (),
) -> None:
    codes = {UploadState.IMPORTING: "import.confirm", UploadState.DONE: f"import.{upload.kind}"}
    proof.require(codes.get(state, "import.report"), on=upload)
    proof.record(
        upload,
        event="import.report" if state == UploadState.DONE else "",
        before={"upload_state": upload.state},
        after={"upload_state": state},
    )
    upload.state = state
    upload.summary = asdict(summary) if summary else upload.summary
    upload.problems = [asdict(problem) for problem in problems]
    upload.save(update_fields=["state", "summary", "problems"])
