from typing import Any

from django.core.management import CommandError

from workbench.runtime import command, preflight


class Command(command.Command):
    help = "Check the installation before going live. It creates, sends and enables nothing."
    needs_installation = False  # That is one of its checks.

    def handle(self, **options: Any) -> None:
        failures = 0
        for passed, sentence in preflight.run():
            self.stdout.write(f"{'ok  ' if passed else 'FAIL'}  {sentence}")
            failures += not passed
        if failures:
            raise CommandError(f"Preflight failed. Faults to mend: {failures}.")
        self.stdout.write(
            "Preflight passed. It sent nothing, so it does not stand in for a manual rehearsal."
        )
