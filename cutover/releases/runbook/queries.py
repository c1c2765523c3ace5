from typing import NamedTuple

from cutover.releases.models import Release
from cutover.releases.runbook.models import Check, Result, Step
from deliveries.clients.models import Client
from deliveries.payer import config


class CheckStatus(NamedTuple):
    check: Check
    result: Result | None  # Its newest.

    @property
    def counts(self) -> bool:
        """Return whether the result counts. One from a rehearsal does not once the pause begins."""
        result, has_started = self.result, self.check.release.started_at is not None
        return result is not None and result.is_rehearsal != has_started

    @property
    def is_too_weak(self) -> bool:
        return self.result is not None and self.result.evidence_class < self.check.needs

    @property
    def is_met(self) -> bool:
        return self.counts and bool(self.result and self.result.passed) and not self.is_too_weak


def steps(release: Release) -> list[Step]:
    listed = release.steps.filter(is_dropped=False).select_related("owner", "done_by")
    return list(listed.order_by("position"))


def own_checks(release: Release) -> list[Check]:
    """Return the checks that the plan lists, without the built-in ones."""
    return list(release.checks.filter(is_dropped=False, code="").order_by("position"))


def check_statuses(release: Release) -> list[CheckStatus]:
    """Return the plan's own checks, then the protocol's if they apply, with their results."""
    results = Result.objects.filter(of__release=release).select_related("by").order_by("pk")
    newest = {result.of_id: result for result in results}
    listed = release.checks.filter(is_dropped=False).order_by("position")
    if release.ended_at:  # A client that was registered later adds nothing to what it needed.
        recorded = any(check.code and check.pk in newest for check in listed)
        with_protocol = release.needed_protocol_checks or recorded
    else:
        with_protocol = needs_protocol_checks()
    return [
        CheckStatus(check, newest.get(check.pk))
        for check in sorted(listed, key=lambda check: bool(check.code))
        if not check.code or with_protocol
    ]


def needs_protocol_checks() -> bool:
    return bool(config.configured_payer() or Client.objects.exists())
