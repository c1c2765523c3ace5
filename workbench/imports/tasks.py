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
from workbench.imports.processing import report
from workbench.tables import Problem

SILENCE = timedelta(minutes=1)


@app.task(name="workbench.imports.tasks.process_upload")
def process_upload(upload_id: int, language: str) -> None:
    """Only its uploader reads an upload's problems, so they are written in their language."""
    upload = Upload.objects.get(pk=upload_id)
    command = [sys.executable, "-m", "workbench", "process_upload", str(upload_id), language]
    if subprocess.run(command, check=False).returncode:
        with translation.override(language):
            _give_up(upload)


@app.periodic(cron="* * * * *")
@app.task(
    name="workbench.imports.tasks.fail_abandoned_uploads", queueing_lock="fail_abandoned_uploads"
)
def fail_abandoned_uploads(timestamp: int) -> None:
    """An upload whose worker died is never taken up again unasked. Its page says so."""
    jobs = ProcrastinateJob.objects.alias(
        upload=Cast(KT("args__upload_id"), BigIntegerField())
    ).filter(task_name=process_upload.name, upload=OuterRef("pk"))
    waiting = jobs.filter(status="todo")
    running = jobs.filter(status="doing", worker__last_heartbeat__gt=timezone.now() - SILENCE)
    for upload in Upload.objects.filter(~Exists(waiting), ~Exists(running), state__in=BUSY_STATES):
        _give_up(upload)


def _give_up(upload: Upload) -> None:
    why = _("The work on this file stopped short, or ran out of memory. Nothing was imported.")
    report(upload, UploadState.FAILED, problems=[Problem(why)])
