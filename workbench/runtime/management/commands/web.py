import gc
from argparse import ArgumentParser
from socket import socket
from typing import Any

import uvicorn
import uvloop
from django.db import connection

from cutover.inventory.heartbeat import listed_as
from cutover.inventory.models import ProcessRole
from workbench.config import environment
from workbench.runtime import command, serving


class Command(command.Command):
    help = "Run one process that answers pages and live sockets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_address(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        listener = serving.listen(host, port)
        environment.remember_served_url(serving.public_url(host, port))
        connection.close()
        config = uvicorn.Config(
            "workbench.config.asgi:application",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            ws_max_size=1024,
            timeout_graceful_shutdown=10,
        )
        config.load()
        gc.freeze()  # What is loaded by now lives forever, and need not be walked again.
        uvloop.run(_serve(config, listener))


async def _serve(config: uvicorn.Config, listener: socket) -> None:
    async with listed_as(ProcessRole.WEB):
        await uvicorn.Server(config).serve(sockets=[listener])
