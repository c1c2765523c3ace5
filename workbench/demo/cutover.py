"""The demo's cutovers: one that is finished, and two that are planned."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from cutover.inventory import builds
from cutover.releases import journal_check
from cutover.releases.models import MAX_CHECKPOINT_DELAY, Release
from cutover.releases.runbook import queries
from workbench.demo.acting import act, person
from workbench.demo.calendar import Story

LEADS = ("release", "release2")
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
    first, second = map(person, LEADS)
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


def plan_upgrades() -> None:
    """Leave one that can be started in the next four hours, and one that awaits approval."""
    _approved(NEXT)
    _planned(NEXT | {"reason": "Next month's upgrade"}, days_ahead=28)


def _approved(terms: dict[str, Any]) -> Release:
    release = _planned(terms)
    for username in LEADS:
        act(person(username), "cutover.approve", release)
    return release


def _planned(terms: dict[str, Any], *, days_ahead: int = 0) -> Release:
    owners = [person(username) for username in LEADS]
    start = timezone.now().replace(second=0, microsecond=0) + timedelta(days=days_ahead)
    act(
        owners[0],
        "cutover.plan",
        cutover_at=start.isoformat(),
        checkpoint_at=(start + MAX_CHECKPOINT_DELAY).isoformat(),
        owners=[owner.pk for owner in owners],
        builds=builds.current(),
        **terms,
    )
    return Release.objects.latest("pk")
