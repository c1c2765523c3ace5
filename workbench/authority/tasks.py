from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from procrastinate.contrib.django import app

from workbench.authority import capabilities
from workbench.authority.models import KeptFile

FILES_KEPT_FOR = timedelta(days=1)


@app.periodic(cron="17 * * * *")
@app.task(name="workbench.authority.tasks.tidy", queueing_lock="tidy")
def tidy(timestamp: int) -> None:
    """Remove sessions, unused capabilities and kept files that have expired. None is history."""
    capabilities.forget_expired(timezone.now())
    KeptFile.objects.filter(kept_at__lt=timezone.now() - FILES_KEPT_FOR).delete()
    call_command("clearsessions")
