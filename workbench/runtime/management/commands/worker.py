from typing import Any

import uvloop
from django.conf import settings
from django.db import connection

from workbench.installation import installing
from workbench.runtime import command
from workbench.runtime.worker import work


class Command(command.Command):
    help = "Run one process that sends messages and does background work."

    def handle(self, **options: Any) -> None:
        if not settings.DEMO_MAILBOX:
            installing.refuse_demo()
        connection.close()
        uvloop.run(work())
