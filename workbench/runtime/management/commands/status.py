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
        report = status_report(access)
        if json:
            self.stdout.write(orjson.dumps(report).decode())
        else:
            self.stdout.write("\n".join(_as_text(report, access)))


def _as_text(report: dict[str, Any], access: AccessContext) -> list[str]:
    lines = ["The gate is {gate}. Messages and commands in flight: {in_flight}.".format(**report)]
    if report["checkpoint_at"]:
        lines.append(f"Reason: {report['reason']}")
        lines.append(f"Checkpoint: {instant(report['checkpoint_at'], access.policy)}")
    if release := report["release"]:
        overdue = " It is overdue." if release["overdue"] else ""
        lines.append(f"Release {release['id']} ({release['kind']}) is under way.{overdue}")
        unmet = (each["detail"] for each in release["conditions"].values() if not each["met"])
        lines += [f"Before it can resume: {detail}" for detail in unmet]
    lines.append(f"The build installed here is {report['build']}.")
    template = "Running: {role} on {host}, process {pid}, build {build}."
    return lines + [template.format(**each) for each in report["processes"]]
