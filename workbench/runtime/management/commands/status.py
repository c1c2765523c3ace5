from argparse import ArgumentParser
from typing import Any

import orjson

from cutover.checks.queries import status_report
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.runtime import command
from workbench.ui.formats import instant


class Command(command.Command):
    help = "Say whether the workbench is open, draining or paused, and what is running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *, json: bool, **options: Any) -> None:
        access = AccessContext.of(HOST)
        facts = status_report(access)
        if json:
            self.stdout.write(orjson.dumps(facts).decode())
        else:
            self.stdout.write("\n".join(_in_words(facts, access)))


def _in_words(facts: dict[str, Any], access: AccessContext) -> list[str]:
    lines = ["The gate is {gate}. Messages and commands in flight: {in_flight}.".format(**facts)]
    if facts["checkpoint_at"]:
        lines.append(f"Reason: {facts['reason']}")
        lines.append(f"Checkpoint: {instant(facts['checkpoint_at'], access.policy)}")
    if release := facts["release"]:
        overdue = " It is overdue." if release["overdue"] else ""
        lines.append(f"Release {release['id']} ({release['kind']}) is under way.{overdue}")
        unmet = (each["detail"] for each in release["conditions"].values() if not each["met"])
        lines += [f"Before it can resume: {detail}" for detail in unmet]
    lines.append(f"The build installed here is {facts['build']}.")
    words = "Running: {role} on {host}, process {pid}, build {build}."
    return lines + [words.format(**each) for each in facts["processes"]]
