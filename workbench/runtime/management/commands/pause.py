from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from cutover.inventory.queries import in_flight
from cutover.releases import store
from cutover.releases.forms import PauseForm
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.runtime import command


class Command(command.Command):
    help = "Stop every writer, and wait until nothing is in flight. Resume at /cutover/."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--reason", required=True, help="shown at the top of every page")

    def handle(self, *, reason: str, **options: Any) -> None:
        form = PauseForm({"reason": reason}, access=AccessContext.of(HOST), subject=None)
        if not form.is_valid():
            raise CommandError(f"--reason: {form.errors['reason'][0]}")
        release = store.pause_as_host(form.cleaned_data["reason"])
        if count := in_flight():
            self.stderr.write(f"Draining: {count} in flight.")
        store.wait_until_drained()
        self.stdout.write(
            f"Paused, as {release}. Someone with the release role resumes at /cutover/."
        )
