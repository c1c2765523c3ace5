"""What the page, the report and the approval form each show of a release."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext, gettext_noop

from cutover.checkpoint.alerts import audience
from cutover.checkpoint.models import Alert
from cutover.conditions import registry
from cutover.conditions.registry import CONDITIONS, Finding
from cutover.releases.models import Release
from cutover.runbook import queries as runbook
from deliveries.hold_api.clients.models import Client
from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.lazy import StrOrPromise
from workbench.ui.history.retelling import in_readers_language
from workbench.ui.offers import Offer, offer

# Why a condition was met is stored in English. These are the reasons that have a value in them.
MET = (
    gettext_noop("All run build %s, which has every protection."),
    gettext_noop("Confirmed by %s."),
    gettext_noop("Sound at %s, and so are the entries since."),
    gettext_noop("%(n)d of %(n)d have passed."),
)
# Version 0.1.0 stored a fault as met if a recovery plan accepted it, and ended its reason so.
ACCEPTED = "The recovery plan accepts this."
# These follow from the record alone, so they are judged from it even after the release has ended.
FROM_THE_RECORD = ("checkpoint", "checks")


class Row(NamedTuple):
    code: str
    label: StrOrPromise
    finding: Finding


class Meter(NamedTuple):
    label: str
    done: int
    total: int


def terms(access: AccessContext, release: Release) -> dict[str, Any]:
    """Everything that its digest covers."""
    if not release.is_planned:
        return {"release": release}
    clients = Client.visible_to(access).filter(pk__in=release.retires.all())
    return {
        "release": release,
        "steps": runbook.steps(release),
        "checks": runbook.checked(release),
        "approvals": list(release.approved_at().items()),
        "clients": clients.select_related("meter").order_by("name"),
    }


def _retold(detail: str) -> str:
    return in_readers_language(gettext(detail), MET)


def conditions(access: AccessContext, release: Release) -> list[Row]:
    """As they stand, the unmet first, or as the reopening transaction found them."""
    occasion = registry.Occasion(release, access)
    if not release.ended_at:
        findings = {each.code: finding for each, finding in registry.judge(occasion)}
    elif reading := release.readings.filter(is_rehearsal=False).first():
        findings = {
            code: Finding(is_met and not detail.endswith(ACCEPTED), _retold(detail))
            for code, is_met, detail in reading.findings
            if code not in FROM_THE_RECORD
        }
        for code in FROM_THE_RECORD if release.is_planned else ():
            if finding := CONDITIONS[code].judge(occasion):
                findings[code] = finding
    else:
        return []
    rows = [
        Row(code, CONDITIONS[code].label if code in CONDITIONS else code, finding)
        for code, finding in findings.items()
    ]
    return sorted(rows, key=lambda row: (not row.finding.blocks, bool(row.finding.is_met)))


def meters(shown: dict[str, Any], rows: Sequence[Row]) -> list[Meter]:
    """How far along each list is. One with nothing in it has no meter."""
    progress = {
        gettext("Approvals"): [at is not None for _owner, at in shown.get("approvals", ())],
        gettext("Steps"): [step.is_done for step in shown.get("steps", ())],
        gettext("Checks"): [each.is_met for each in shown.get("checks", ())],
        gettext("Conditions"): [bool(row.finding.is_met) for row in rows],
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
    if release.is_ahead:
        codes = ["approve", "start", "rehearse", "edit", "abandon"]
    elif release.is_planned:
        codes = ["approve", "resume", "roll_back", "extend", "recover", "replace", "verify"]
    else:
        codes = ["resume", "extend", "recover", "verify"]
    return [offer(access, f"cutover.{code}", release) for code in codes]
