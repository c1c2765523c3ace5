from argparse import ArgumentParser
from typing import Any

from workbench.installation import installing
from workbench.runtime import command, serving


class Command(command.Command):
    help = "Run the pages and the worker, until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_address(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        installing.refuse_demo()
        local, public = serving.local_url(host, port), serving.public_url(host, port)
        where = f"{local}/" if local == public else f"{local}/, for {public}/"
        message = f"Serving on {where}. Ctrl-C stops it."
        serving.serve(host, port, announce=lambda: print(message, flush=True))
