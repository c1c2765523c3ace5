from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

import orjson

from cutover.conditions.registry import Occasion, judge
from cutover.inventory import builds
from cutover.inventory.queries import live
from cutover.queries import status
from cutover.releases.models import Release
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.runtime import command
from workbench.ui.formats import instant

OF_A_PROCESS = ("role", "host", "pid", "build", "protections", "beat_at")
RESULTS = {True: "passed", False: "failed", None: "not_judged"}


class Command(command.Command):
    help = "Say whether the workbench is open, draining or paused, and what is running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *, json: bool, **options: Any) -> None:
        access = AccessContext.of(HOST)
        release = Release.under_way()
        facts = {
            **asdict(status(access.gate)),
            "release": release and _release(release, access),
            "build": builds.current(),
            "processes": [{name: getattr(each, name) for name in OF_A_PROCESS} for each in live()],
        }
        if json:
            self.stdout.write(orjson.dumps(facts).decode())
        else:
            self.stdout.write("\n".join(_in_words(facts, access)))


def _release(release: Release, access: AccessContext) -> dict[str, Any]:
    return {
        "id": release.pk,
        "kind": release.kind,
        "started_at": release.started_at,
        "overdue": release.is_overdue(access.now),
        "conditions": {
            each.code: {
                "met": not finding.blocks,
                "result": RESULTS[finding.is_met],
                "detail": finding.detail,
            }
            for each, finding in judge(Occasion(release, access))
        },
    }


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
