import subprocess
import sys
from datetime import timedelta

from django.db.models import BigIntegerField, Exists, OuterRef
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from workbench.imports.models import BUSY_STATES, Upload, UploadState
from workbench.imports.processing import record_result
from workbench.tables import Problem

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
    why = _("The work on this file stopped short, or ran out of memory. Nothing was imported.")
    record_result(upload, UploadState.FAILED, problems=[Problem(why)])
