"""Checks or imports an upload. It runs in a process of its own, which has a memory limit."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, cast

from django.core.cache import cache
from django.db import connection
from django.utils.translation import gettext as _

from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.refusals import Refusal
from workbench.authority.transaction import authority
from workbench.imports import store
from workbench.imports.confirmation import Unconfirmed
from workbench.imports.importer import Options
from workbench.imports.loading import Summary, import_file
from workbench.imports.models import Upload, UploadState
from workbench.imports.queries import progress_key
from workbench.tables import BadFile, Problem


def process(upload: Upload) -> None:
    """Preview or import an upload, according to its state, and record the result."""
    try:
        summary = _run_importer(upload)
    except Unconfirmed as unconfirmed:
        why = _("The rows to confirm have changed since the preview. Upload the file again.")
        record_result(upload, UploadState.FAILED, problems=[Problem(why), *unconfirmed.problems])
    except BadFile as bad:
        record_result(upload, UploadState.FAILED, problems=bad.problems)
    except Refusal as refusal:
        record_result(upload, UploadState.FAILED, problems=[Problem(str(refusal))])
    else:
        if upload.state == UploadState.CHECKING:
            record_result(upload, UploadState.READY, summary=summary)


def record_result(upload: Upload, state: UploadState, **details: Any) -> None:
    """Move the upload to this state, unless another process has already moved it."""
    with authority("import.report", actor=SYSTEM) as current:
        Upload.lock([upload.pk])
        latest = Upload.load(current.access, upload.pk)
        if latest.state == upload.state:
            store.set_state(latest, state, proof=current.prove(latest), **details)


def _run_importer(upload: Upload) -> Summary:
    key = progress_key(upload)
    options = Options(
        date_order=cast(Any, upload.date_order or None),
        payable_from=upload.payable_from,
        confirmed=(upload.summary or {}).get("doubts_digest", False),
        encoding=upload.encoding or None,
    )
    # Progress is written on another thread's connection, or it would wait for the commit.
    with NamedTemporaryFile() as copy, ThreadPoolExecutor(1) as thread:
        copy.writelines(upload.file.chunks())
        copy.flush()
        try:
            return import_file(
                upload.kind,
                Path(copy.name),
                options,
                actor=Actor.of(upload.uploaded_by),
                dry_run=upload.state == UploadState.CHECKING,
                progress=lambda done, total: thread.submit(cache.set, key, (done, total)),
                before_commit=lambda proof, summary: store.set_state(
                    upload, UploadState.DONE, proof=proof, summary=summary
                ),
            )
        finally:
            thread.submit(lambda: connection.close())
