"""These functions return what each panel of the dashboard and the report shows."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils.translation import gettext

from cutover.checks.conditions import CONDITIONS
from cutover.checks.queries import condition_results
from cutover.checks.results import ConditionResult
from cutover.releases.alerts import recipients
from cutover.releases.models import Alert, Release
from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.lazy import StrOrPromise
from workbench.ui.offers import Offer, offer

# Further ahead than this, a date says more than a count of hours does.
MAX_COUNTDOWN = timedelta(hours=48)


class Countdown(NamedTuple):
    label: str
    target: datetime
    seconds: float  # Until the target. Below zero, it has passed.

    @property
    def face(self) -> str:
        minutes, seconds = divmod(int(abs(self.seconds)), 60)
        return "{}:{:02}:{:02}".format(*divmod(minutes, 60), seconds)


class ConditionRow(NamedTuple):
    code: str
    label: StrOrPromise
    result: ConditionResult


class Meter(NamedTuple):
    label: str
    done: int
    total: int


def conditions(access: AccessContext, release: Release) -> list[ConditionRow]:
    """Return a row for each of the release's conditions, with those that block first."""
    rows = [
        ConditionRow(code, CONDITIONS[code].label if code in CONDITIONS else code, result)
        for code, result in condition_results(release, access).items()
    ]
    return sorted(rows, key=lambda row: (not row.result.blocks, bool(row.result.is_met)))


def meters(context: dict[str, Any], rows: Sequence[ConditionRow]) -> list[Meter]:
    """Return the progress of each list that is not empty."""
    progress = {
        gettext("Approvals"): [at is not None for _owner, at in context.get("approvals", ())],
        gettext("Steps"): [step.is_done for step in context.get("steps", ())],
        gettext("Checks"): [each.is_met for each in context.get("checks", ())],
        gettext("Conditions"): [bool(row.result.is_met) for row in rows],
    }
    return [Meter(label, sum(done), len(done)) for label, done in progress.items() if done]


def alerts(access: AccessContext, release: Release) -> list[tuple[Person, Alert | None]]:
    """Return each person to be alerted of an overdue checkpoint, with their alert if it exists."""
    if not release.is_overdue(access.now):
        return []
    current = release.alerts.filter(checkpoint_at=release.checkpoint_at)
    sent = {alert.person_id: alert for alert in current}
    return [(person, sent.get(person.pk)) for person in recipients(release)]


def controls(access: AccessContext, release: Release) -> list[Offer]:
    """Return the actions for the release's stage, with the next one first."""
    if release.is_upcoming:
        codes = ["approve", "start", "rehearse", "edit", "abandon"]
    elif release.is_planned:
        codes = ["approve", "resume", "roll_back", "extend", "recover", "replace", "verify"]
    else:
        codes = ["resume", "extend", "recover", "verify"]
    return [offer(access, f"cutover.{code}", release) for code in codes]


def countdown(release: Release, now: datetime) -> Countdown | None:
    """Return the time left to the release's next deadline. cutover.js keeps it ticking."""
    if release.is_overdue(now):
        label, target = gettext("Past the checkpoint"), release.checkpoint_at
    elif release.is_under_way:
        label, target = gettext("To the checkpoint"), release.checkpoint_at
    elif release.is_upcoming and now < release.cutover_at <= now + MAX_COUNTDOWN:
        label, target = gettext("To the cutover"), release.cutover_at
    elif release.is_upcoming and release.cutover_at <= now < release.checkpoint_at:
        label, target = gettext("Left to start and finish"), release.checkpoint_at
    else:
        return None
    return Countdown(label, target, (target - now).total_seconds())
