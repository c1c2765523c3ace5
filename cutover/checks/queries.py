from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext

from cutover.checks.conditions import CONDITIONS, evaluate
from cutover.checks.results import ConditionContext, ConditionResult
from cutover.inventory import builds
from cutover.inventory.queries import gate_status, live_processes
from cutover.releases.models import Release
from workbench.authority.access import AccessContext

# Version 0.1.0 stored a fault as met if a recovery plan accepted it, and ended its text with this.
ACCEPTED = "The recovery plan accepts this."
# These depend only on the release's own records, so they are evaluated even after it has ended.
REEVALUATED = ("checkpoint", "checks")
PROCESS_FIELDS = ("role", "host", "pid", "build", "protections", "beat_at")
RESULT_NAMES = {True: "passed", False: "failed", None: "not_judged"}


def condition_results(release: Release, access: AccessContext) -> dict[str, ConditionResult]:
    """Return the conditions' present results or, once it has ended, those at its reopening."""
    context = ConditionContext(release, access)
    if not release.ended_at:
        return evaluate(context)
    if not (reading := release.readings.filter(is_rehearsal=False).first()):
        return {}
    results = {
        code: _stored_result(*stored)
        for code, *stored in reading.findings
        if code not in REEVALUATED
    }
    for code in REEVALUATED if release.is_planned else ():
        if result := CONDITIONS[code].evaluate(context):
            results[code] = result
    return results


def status_report(access: AccessContext) -> dict[str, Any]:
    """Return the gate, the release under way and the live processes, for `workbench status`."""
    release = Release.under_way()
    return {
        **asdict(gate_status(access.gate)),
        "release": release and _release_report(release, access),
        "build": builds.current(),
        "processes": [
            {name: getattr(process, name) for name in PROCESS_FIELDS}
            for process in live_processes()
        ],
    }


def _stored_result(is_met: bool | None, text: str, value: str = "") -> ConditionResult:
    is_met = is_met and not text.endswith(ACCEPTED)
    return ConditionResult(is_met, text if value else gettext(text), value)


def _release_report(release: Release, access: AccessContext) -> dict[str, Any]:
    return {
        "id": release.pk,
        "kind": release.kind,
        "started_at": release.started_at,
        "overdue": release.is_overdue(access.now),
        "conditions": {
            code: {
                "met": not result.blocks,
                "result": RESULT_NAMES[result.is_met],
                "detail": result.detail,
            }
            for code, result in condition_results(release, access).items()
        },
    }
