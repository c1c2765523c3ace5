"""One finished cutover, and one that is approved and can be started in the next four hours."""

from typing import Any

from cutover.inventory import builds
from cutover.releases import journal_check
from cutover.releases.models import MAX_CHECKPOINT_DELAY, Release
from cutover.releases.runbook import queries
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.demo.acting import act, person
from workbench.demo.calendar import Story

FINISHED = {
    "reason": "Moving to the new database server",
    "covers": "The database moves to a larger server. The build stays the same.",
    "steps": "release: Take a backup, and copy it off the server\n"
    "release2: Move the database\n"
    "release2: Restart web and worker on the new address\n"
    "release: Open an agreement and its payments",
    "automated": "Row counts match on both servers",
    "rollback_rule": "Go back to the old server if the copy has not finished after two hours.",
}
NEXT = {
    "reason": "Upgrading the workbench",
    "covers": "The new build of web and worker, and its migrations.",
    "steps": "release: Take a backup, and copy it off the server\n"
    "release2: Install the new build, and run workbench init\n"
    "release2: Restart web and worker\n"
    "release: Open a review and a payment on the new build",
    "automated": "workbench preflight passes",
    "stand_in": "A notice reaches the test mailbox",
    "rollback_rule": "Roll back if any check fails twice, or if the migrations take over an hour.",
}


def move_the_database() -> Story:
    first, second = person("release"), person("release2")
    release = _approved(FINISHED)
    yield 0
    act(first, "cutover.start", release)
    journal_check.work()
    release = Release.objects.get(pk=release.pk)
    for step in queries.steps(release):
        yield 0
        act(step.owner, "cutover.tick", step)
    for check, _result in queries.check_statuses(release):
        found: dict[str, Any] = {
            "evidence_class": check.needs,
            "evidence": "Made-up evidence, for the demo.",
        }
        act(second, "cutover.record", check, passed="yes", **found)
    yield 0
    act(first, "cutover.resume", release, note="Both leads saw the agreement open.")


def plan_an_upgrade() -> None:
    _approved(NEXT)


def _approved(terms: dict[str, Any]) -> Release:
    owners = [person("release"), person("release2")]
    now = AccessContext.of(HOST).now.replace(second=0, microsecond=0)
    act(
        owners[0],
        "cutover.plan",
        cutover_at=now.isoformat(),
        checkpoint_at=(now + MAX_CHECKPOINT_DELAY).isoformat(),
        owners=[owner.pk for owner in owners],
        builds=builds.current(),
        **terms,
    )
    release = Release.objects.latest("pk")
    for owner in owners:
        act(owner, "cutover.approve", release)
    return release
