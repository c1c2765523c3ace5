from django.core.management import call_command
from django.utils import timezone
from procrastinate.contrib.django import app

from workbench.authority import capabilities
from workbench.ui import kept_files


@app.periodic(cron="17 * * * *")
@app.task(name="workbench.authority.tasks.tidy", queueing_lock="tidy")
def tidy(timestamp: int) -> None:
    """Remove sessions, unused capabilities and kept files that have expired. None is history."""
    capabilities.forget_expired(timezone.now())
    kept_files.forget_expired(timezone.now())
    call_command("clearsessions")
