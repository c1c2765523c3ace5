"""Processes as the inventory sees them, for builds that are not at hand."""

from contextlib import contextmanager
from datetime import timedelta
from itertools import count

from django.db.models.functions import Now

from cutover.inventory import builds
from cutover.inventory.models import Process
from deliveries import liveness
from tests.support.races import other_connection

_ids = count(1)


@contextmanager
def running(role="web", *, build=None, protections=builds.Protection.values, silence=timedelta()):
    with other_connection() as link:
        process = Process.objects.create(
            id=next(_ids),
            role=role,
            host="host.example",
            pid=4242,
            build=build or builds.current(),
            protections=list(protections),
            started_at=Now() - silence,
            beat_at=Now() - silence,
        )
        link.execute(
            f"SELECT pg_advisory_xact_lock_shared({liveness.LOCK_SPACE}, %s)", [process.pk]
        )
        yield process
