"""What the page, the report and the approval form each show of a release."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext

from cutover.checks.conditions import CONDITIONS
from cutover.checks.queries import condition_results
from cutover.checks.results import ConditionResult
from cutover.releases.alerts import audience
from cutover.releases.models import Alert, Release
from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.lazy import StrOrPromise
from workbench.ui.offers import Offer, offer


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


def meters(shown: dict[str, Any], rows: Sequence[ConditionRow]) -> list[Meter]:
    """How far along each list is. One with nothing in it has no meter."""
    progress = {
        gettext("Approvals"): [at is not None for _owner, at in shown.get("approvals", ())],
        gettext("Steps"): [step.is_done for step in shown.get("steps", ())],
        gettext("Checks"): [each.is_met for each in shown.get("checks", ())],
        gettext("Conditions"): [bool(row.result.is_met) for row in rows],
    }
    return [Meter(label, sum(done), len(done)) for label, done in progress.items() if done]


def alerts(access: AccessContext, release: Release) -> list[tuple[Person, Alert | None]]:
    """Who is owed word of the overdue checkpoint, and what became of it."""
    if not release.is_overdue(access.now):
        return []
    about_it = release.alerts.filter(checkpoint_at=release.checkpoint_at)
    sent = {alert.person_id: alert for alert in about_it}
    return [(person, sent.get(person.pk)) for person in audience(release)]


def controls(access: AccessContext, release: Release) -> list[Offer]:
    """What can be done at this stage, the next thing first."""
    if release.is_upcoming:
        codes = ["approve", "start", "rehearse", "edit", "abandon"]
    elif release.is_planned:
        codes = ["approve", "resume", "roll_back", "extend", "recover", "replace", "verify"]
    else:
        codes = ["resume", "extend", "recover", "verify"]
    return [offer(access, f"cutover.{code}", release) for code in codes]
