"""The writes that close and open the gate."""

from django.db.models import F

from cutover.conditions import registry
from cutover.conditions import store as readings
from cutover.releases import store as releases
from cutover.releases.models import LONGEST_WAIT, Release, ReleaseKind, ReleaseState
from cutover.runbook.queries import needs_protocol_checks
from cutover.verifying import store as runs
from cutover.verifying.queries import finished_run, last_entry
from deliveries.ledger import restoring
from workbench.authority.models import Gate
from workbench.authority.proofs import Proof
from workbench.seals.verifying import mark_now


def pause(*, proof: Proof, reason: str) -> Release:
    """Pausing while paused joins the record under way, and keeps its conditions."""
    proof.require("cutover.pause")
    if release := Release.under_way():
        release.save(update_fields=["revision"])  # A resume form opened earlier has not seen this.
        proof.record(release, event="cutover.join", reason=reason)
        return release
    release = _unplanned(ReleaseKind.EMERGENCY, reason, proof)
    release.mark = mark_now()
    return _begin(release, proof)


def begin_restore(*, proof: Proof, reason: str) -> Release:
    """A restore has a record of its own, even if the backup was taken during a pause."""
    proof.require("cutover.restore")
    if earlier := Release.under_way():
        _end(earlier, ReleaseState.SUPERSEDED, proof)
        proof.record(earlier, event="cutover.supersede", reason=reason)
    release = _begin(_unplanned(ReleaseKind.RESTORE, reason, proof), proof)
    runs.ask(release, since="", proof=proof)
    return release


def start(release: Release, *, proof: Proof) -> None:
    proof.require("cutover.start", on=release)
    _begin(release, proof)
    rehearsed = finished_run(release)
    since = rehearsed.mark if rehearsed and not rehearsed.faults else ""
    runs.ask(release, since=since, proof=proof)


def reopen(release: Release, *, is_rollback: bool, proof: Proof, note: str) -> None:
    """The gate's lock is exclusive here, so nothing can change between judging and opening."""
    proof.require("cutover.roll_back" if is_rollback else "cutover.resume", on=release)
    occasion = registry.Occasion(release, proof.access, is_rollback, is_final=True)
    judged = registry.judge_for_the_record(occasion)
    if any(finding.blocks for _each, finding in judged):
        registry.require(registry.judge(occasion))  # To refuse in the reader's own language.
    registry.require(judged)
    readings.keep(release, judged, proof=proof)
    if not is_rollback:
        releases.retire_clients(release, proof=proof)
    if release.kind == ReleaseKind.RESTORE:
        restoring.start_counting(proof=proof)
    _end(release, ReleaseState.ROLLED_BACK if is_rollback else ReleaseState.RESUMED, proof)
    Gate.objects.update(paused=False, reason="", checkpoint_at=None, epoch=F("epoch") + 1)
    proof.record(release, reason=note)


def _unplanned(kind: ReleaseKind, reason: str, proof: Proof) -> Release:
    now = proof.access.now
    return Release(kind=kind, reason=reason, cutover_at=now, checkpoint_at=now + LONGEST_WAIT)


def _begin(release: Release, proof: Proof) -> Release:
    release.state, release.started_at = ReleaseState.UNDER_WAY, proof.access.now
    release.last_entry = last_entry()
    release.save()
    Gate.objects.update(
        paused=True,
        reason=release.reason,
        checkpoint_at=release.checkpoint_at,
        epoch=F("epoch") + 1,
    )
    proof.record(release, after={"checkpoint_at": release.checkpoint_at}, reason=release.reason)
    return release


def _end(release: Release, state: ReleaseState, proof: Proof) -> None:
    release.needed_protocol_checks = needs_protocol_checks()
    release.state, release.ended_at = state, proof.access.now
    release.save(update_fields=["state", "ended_at", "needed_protocol_checks"])
