import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, cast

from django.core.cache import cache
from django.db import connection
from django.db.models import BigIntegerField, Exists, OuterRef
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.refusals import Refusal
from workbench.authority.transaction import authority
from workbench.imports import store
from workbench.imports.importer import Options
from workbench.imports.loading import Summary, Unconfirmed, import_file
from workbench.imports.models import BUSY_STATES, Upload, UploadState
from workbench.tables import BadFile, Problem

HEARTBEAT_TIMEOUT = timedelta(minutes=1)


@app.task(name="workbench.imports.tasks.process_upload")
def process_upload(upload_id: int, language: str) -> None:
    """Process an upload in a child process, wording its problems in the uploader's language."""
    upload = Upload.objects.get(pk=upload_id)
    command = [sys.executable, "-m", "workbench", "process_upload", str(upload_id), language]
    if subprocess.run(command, check=False).returncode:
        with translation.override(language):
            _mark_failed(upload)


@app.periodic(cron="* * * * *")
@app.task(
    name="workbench.imports.tasks.fail_abandoned_uploads", queueing_lock="fail_abandoned_uploads"
)
def fail_abandoned_uploads(timestamp: int) -> None:
    """Mark as failed each upload whose worker died. It is never retried automatically."""
    jobs = ProcrastinateJob.objects.alias(
        upload=Cast(KT("args__upload_id"), BigIntegerField())
    ).filter(task_name=process_upload.name, upload=OuterRef("pk"))
    waiting = jobs.filter(status="todo")
    running = jobs.filter(
        status="doing", worker__last_heartbeat__gt=timezone.now() - HEARTBEAT_TIMEOUT
    )
    for upload in Upload.objects.filter(~Exists(waiting), ~Exists(running), state__in=BUSY_STATES):
        _mark_failed(upload)


def _mark_failed(upload: Upload) -> None:
    why = _(
        "Nothing was imported, because the work was interrupted or ran out of memory. "
        "Upload the file again, or split it."
    )
    record_result(upload, UploadState.FAILED, problems=[Problem(why)])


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
    key = upload.progress_key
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
