from typing import Any

from django.conf import settings

from workbench.runtime import command
from workbench.runtime.backups import restoring
from workbench.runtime.backups.restoring import describe_access


class Command(command.Command):
    help = "Migrate a restored database and start its release record. `restore` runs this."
    needs_installation = False

    def handle(self, **options: Any) -> None:
        restore = restoring.finish()
        self.stdout.write(
            f"Restored, and paused as {restore.release}. Nothing since "
            f"{restore.since:{restoring.TIME_FORMAT}} is remembered."
        )
        self.stdout.write("\n".join(describe_access(restore)))
        self.stdout.write(
            "Next: name those who will reconcile with `workbench allow USERNAME...`, serve, and "
            f"reconcile at {settings.WORKBENCH_URL}{restore.get_absolute_url()}."
        )
