from typing import Any

import psycopg
from django.conf import settings
from django.core.management import CommandError

from cutover.reconciliation import beginning
from cutover.restore import unfinished
from workbench import installation
from workbench.authority.models import Installation
from workbench.config import environment
from workbench.runtime import command
from workbench.runtime.backups import BackupError, loading
from workbench.runtime.management.commands.allow import describe_access


class Command(command.Command):
    help = "Migrate a restored database and start its release record. `restore` runs this."
    needs_installation = False

    def handle(self, **options: Any) -> None:
        with psycopg.connect(environment.database_url(), autocommit=True) as database:
            if not unfinished.exists(database):
                raise CommandError("No restore is waiting to be finished.")
            try:
                loading.require_alone(database)
            except BackupError:
                raise CommandError(
                    "The workbench is paused, but other processes are using the database. Stop "
                    "them on every machine, and run `workbench restore --finish`."
                ) from None
            installation.require_own_key(Installation.objects.only("key_fingerprint").get())
            installation.upgrade()
            database.execute("ANALYZE")  # A dump holds no statistics.
        restore = beginning.begin()
        self.stdout.write(
            f"Restored, and paused as {restore.release}. Nothing since "
            f"{restore.since:%Y-%m-%d %H:%M:%S %Z} is remembered."
        )
        self.stdout.write("\n".join(describe_access(restore)))
        self.stdout.write(
            "Next: name those who will reconcile with `workbench allow USERNAME...`, serve, and "
            f"reconcile at {settings.WORKBENCH_URL}{restore.get_absolute_url()}."
        )
