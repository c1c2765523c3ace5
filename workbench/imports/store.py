from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from workbench.authority.proofs import Proof
from workbench.files.store import keep
from workbench.imports.loading import Summary
from workbench.imports.models import State, Upload
from workbench.tables import Problem


def add(answers: dict[str, Any], *, proof: Proof) -> Upload:
    proof.require("import.upload")
    upload = Upload.objects.create(
        kind=answers["kind"],
        file=keep(answers["file"], proof=proof),
        date_order=answers["date_order"],
        encoding=answers["encoding"],
        payable_from=answers["payable_from"],
        uploaded_by=proof.standing.person,
        uploaded_at=proof.standing.now,
    )
    proof.record(upload, after={"file_digest": upload.file.digest})
    return upload


def move(
    upload: Upload,
    state: State,
    *,
    proof: Proof,
    summary: Summary | None = None,
    problems: Sequence[Problem] = (),
) -> None:
    mover = {State.IMPORTING: "import.confirm", State.DONE: f"import.{upload.kind}"}
    proof.require(mover.get(state, "import.report"), on=upload)
    proof.record(
        upload,
        event="import.report" if state == State.DONE else "",
        before={"upload_state": upload.state},
        after={"upload_state": state},
    )
    upload.state = state
    upload.summary = asdict(summary) if summary else upload.summary
    upload.problems = [asdict(problem) for problem in problems]
    upload.save(update_fields=["state", "summary", "problems"])
