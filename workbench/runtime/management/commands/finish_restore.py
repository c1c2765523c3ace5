from typing import Any

import psycopg
from django.conf import settings
from django.core.management import CommandError

from cutover.restore import finishing, marker
from cutover.restore.queries import describe_access
from workbench.authority.models import Installation
from workbench.config import environment
from workbench.installation import installing, readiness
from workbench.runtime import command
from workbench.runtime.backups import BackupError, loading


class Command(command.Command):
    help = "Migrate a restored database and start its release record. `restore` runs this."
    needs_installation = False

    def handle(self, **options: Any) -> None:
        with psycopg.connect(environment.database_url(), autocommit=True) as database:
            if not marker.exists(database):
                raise CommandError("No restore is waiting to be finished.")
            try:
                loading.require_alone(database)
            except BackupError:
                raise CommandError(
                    "The workbench is paused, but other processes are using the database. Stop "
                    "them on every machine, and run `workbench restore --finish`."
                ) from None
            readiness.require_own_key(Installation.objects.only("key_fingerprint").get())
            installing.upgrade()
            database.execute("ANALYZE")  # A dump holds no statistics.
        restore = finishing.finish()
        self.stdout.write(
            f"Restored, and paused as {restore.release}. Nothing since "
            f"{restore.since:%Y-%m-%d %H:%M:%S %Z} is remembered."
        )
        self.stdout.write("\n".join(describe_access(restore)))
        self.stdout.write(
            "Next: name those who will reconcile with `workbench allow USERNAME...`, serve, and "
            f"reconcile at {settings.WORKBENCH_URL}{restore.get_absolute_url()}."
        )
