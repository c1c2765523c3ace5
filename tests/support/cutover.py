"""A planned release at each of its stages, owned by `release` and `release2`."""

from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from cutover.inventory import builds
from cutover.releases import journal_check
from cutover.releases.models import Release
from cutover.releases.runbook import queries
from cutover.releases.runbook.models import Evidence
from tests.support import cast
from tests.support.desk import Desk, action_url, text, token_in
from workbench.authority.models import Gate
from workbench.demo.acting import act

OWNERS = ("release", "release2")
PASSED = {"passed": "yes", "evidence_class": Evidence.OBSERVED.value, "evidence": "Seen to work."}


def moment(**offset):
    return (timezone.now() + timedelta(**offset)).replace(second=0, microsecond=0).isoformat()


def terms(*, owners=OWNERS, **changes):
    return {
        "reason": "Upgrading",
        "covers": "The new build",
        "cutover_at": moment(),
        "checkpoint_at": moment(hours=2),
        "owners": [cast.person(username).pk for username in owners],
        "steps": "release: Take a backup\nrelease2: Install the build",
        "stand_in": "A notice arrives",
        "rollback_rule": "If the check fails twice",
        "builds": builds.current(),
        **changes,
    }


def fresh(release):
    return Release.objects.get(pk=release.pk)


def drafted(**changes):
    act(cast.person("release"), "cutover.plan", **terms(**changes))
    return Release.objects.latest("pk")


def approve(release):
    for owner in fresh(release).awaited():
        act(owner, "cutover.approve", release)
    return fresh(release)


def approved(**changes):
    return approve(drafted(**changes))


def started(**changes):
    act(cast.person("release"), "cutover.start", release := approved(**changes))
    return fresh(release)


def pass_checks(release):
    for check, _result in queries.check_statuses(fresh(release)):
        act(cast.person("release"), "cutover.record", check, **PASSED)


def ready(**changes):
    """Under way, with every condition for resuming met."""
    pass_checks(release := started(**changes))
    journal_check.work()
    return release


def why_not(code, subject, username="release"):
    """What the action's page says instead of offering its form."""
    page = Desk(username).get(action_url(code, subject))
    assert not token_in(page)
    return text(page)


def is_paused():
    return Gate.objects.get().paused


def tamper(statement, *values):
    """As the database's owner could, with every trigger off."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(statement, values)
