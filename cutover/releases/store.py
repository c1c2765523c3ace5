import time
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db.models import F
from django.utils.translation import gettext, override

from cutover.inventory.queries import in_flight
from cutover.releases.journal_check import finished_run, last_entry, request_run
from cutover.releases.models import (
    EDIT_ACTIONS,
    MAX_CHECKPOINT_DELAY,
    Alert,
    Approval,
    Release,
    ReleaseKind,
    ReleaseState,
)
from cutover.releases.runbook import queries
from cutover.releases.runbook import store as runbook
from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.payer import attempts
from deliveries.sending import transactions
from deliveries.transports.contract import SendResult
from workbench.authority.actors import HOST
from workbench.authority.models import Gate, Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Invalid
from workbench.authority.transaction import authority
from workbench.seals.verifying import mark_now

RELATED_TERMS = ("owners", "retires", "steps", "checks")  # The terms that have tables of their own.
POLL_SECONDS = 0.1


def plan(terms: Mapping[str, Any], *, proof: Proof) -> Release:
    proof.require("cutover.plan")
    release = Release(kind=ReleaseKind.PLANNED, state=ReleaseState.DRAFT)
    _save_terms(release, terms, proof)
    runbook.add_protocol_checks(release, proof=proof)
    proof.record(release, after=_journal_facts(release))
    return release


def edit(release: Release, terms: Mapping[str, Any], *, proof: Proof, reason: str = "") -> None:
    """Change the terms. Every edit changes the digest, and so voids every approval."""
    proof.require(*EDIT_ACTIONS, on=release)
    before = _journal_facts(release)
    release.edition += 1
    if release.is_upcoming:
        release.state = ReleaseState.DRAFT
    _save_terms(release, terms, proof)
    after = _journal_facts(release)
    if not (changed := [name for name in after if after[name] != before[name]]):
        raise Invalid(gettext("Nothing was changed."))
    old, new = ({name: each[name] for name in changed} for each in (before, after))
    proof.record(release, before=old, after=new, reason=reason)
    if not release.is_planned:
        _apply_approved(release, proof)


def approve(release: Release, *, proof: Proof) -> None:
    proof.require("cutover.approve", on=release)
    access = proof.access
    Approval.objects.create(release=release, digest=release.digest, by=access.person, at=access.now)
    proof.record(release, after={"release_digest": release.digest})
    if not release.awaited():
        _apply_approved(release, proof)


def abandon(release: Release, *, reason: str, proof: Proof) -> None:
    proof.require("cutover.abandon", on=release)
    release.state, release.ended_at = ReleaseState.ABANDONED, proof.access.now
    release.save(update_fields=["state", "ended_at"])
    proof.record(release, reason=reason)


def pause(*, proof: Proof, reason: str) -> Release:
    """Begin an emergency pause, or join the release that is already under way."""
    proof.require("cutover.pause")
    if release := Release.under_way():
        release.save(update_fields=["revision"])  # This makes an open resume form stale.
        proof.record(release, event="cutover.join", reason=reason)
        return release
    release = _unplanned(ReleaseKind.EMERGENCY, reason, proof)
    release.mark = mark_now()
    return _close_gate(release, proof)


def begin_restore(*, proof: Proof, reason: str) -> Release:
    """Begin a restore's own release, ending any that was under way in the backup."""
    proof.require("cutover.restore")
    if earlier := Release.under_way():
        _mark_ended(earlier, ReleaseState.SUPERSEDED, proof)
        proof.record(earlier, event="cutover.supersede", reason=reason)
    release = _close_gate(_unplanned(ReleaseKind.RESTORE, reason, proof), proof)
    request_run(release, since="", proof=proof)
    return release


def start(release: Release, *, proof: Proof) -> None:
    """Begin a planned pause. After a clean rehearsal, only newer entries are verified."""
    proof.require("cutover.start", on=release)
    _close_gate(release, proof)
    rehearsal = finished_run(release)
    since = rehearsal.mark if rehearsal and not rehearsal.faults else ""
    request_run(release, since=since, proof=proof)


def open_gate(release: Release, *, is_rollback: bool, note: str, proof: Proof) -> None:
    """End the release and its pause. The caller must have evaluated the conditions."""
    proof.require("cutover.roll_back" if is_rollback else "cutover.resume", on=release)
    if not is_rollback:
        _retire_clients(release, proof)
    _mark_ended(release, ReleaseState.ROLLED_BACK if is_rollback else ReleaseState.RESUMED, proof)
    Gate.objects.update(paused=False, reason="", checkpoint_at=None, epoch=F("epoch") + 1)
    proof.record(release, reason=note)


def claim_alert(release: Release, person: Person, *, proof: Proof) -> Alert:
    proof.require("cutover.alert", on=release)
    proof.record(release, after={"alerted": person.name})
    return Alert.objects.create(release=release, checkpoint_at=release.checkpoint_at, person=person)


def finish_alert(alert: Alert, result: SendResult, *, proof: Proof) -> None:
    proof.require("cutover.alert", on=alert.release)
    alert.state, alert.reply = result.state, result.reply
    alert.save(update_fields=["state", "reply"])
    facts = {"alerted": alert.person.name, "alert_outcome": alert.state}
    proof.record(alert.release, event="cutover.alerted", after=facts)


def _apply_approved(release: Release, proof: Proof) -> None:
    """Mark a draft as approved, or move the checkpoint to the proposed extension."""
    if release.state == ReleaseState.DRAFT:
        release.state = ReleaseState.APPROVED
        release.save(update_fields=["state"])
    elif release.extend_to:
        before = {"checkpoint_at": release.checkpoint_at}
        release.checkpoint_at, release.extend_to = release.extend_to, None
        release.save(update_fields=["checkpoint_at", "extend_to"])
        Gate.objects.update(checkpoint_at=release.checkpoint_at)
        after = {"checkpoint_at": release.checkpoint_at}
        proof.record(release, event="cutover.extended", before=before, after=after)


def _save_terms(release: Release, terms: Mapping[str, Any], proof: Proof) -> None:
    for name in terms.keys() - RELATED_TERMS:
        setattr(release, name, terms[name])
    release.save()
    for name in terms.keys() & {"owners", "retires"}:
        getattr(release, name).set(terms[name])
    if "steps" in terms:
        runbook.set_steps(release, terms["steps"], proof=proof)
    if "checks" in terms:
        runbook.set_checks(release, terms["checks"], proof=proof)
    for cached in ("owned_by", "digest"):
        vars(release).pop(cached, None)


def _journal_facts(release: Release) -> dict[str, Any]:
    """Return the terms for the journal. Clients go by number, because all staff read it."""
    steps, checks = queries.steps(release), queries.own_checks(release)
    retires = release.retires.order_by("pk").values_list("pk", flat=True)
    with override(settings.LANGUAGE_CODE):
        needs = "; ".join(f"{check} ({check.get_needs_display()})" for check in checks)
    return {
        "release_reason": release.reason,
        "release_covers": release.covers,
        "cutover_at": release.cutover_at,
        "checkpoint_at": release.checkpoint_at,
        "extend_to": release.extend_to,
        "release_owners": ", ".join(f"{each} ({each.username})" for each in release.owned_by),
        "runbook_steps": "; ".join(f"{step} ({step.owner.username})" for step in steps),
        "runbook_preparation": "; ".join(step.text for step in steps if step.is_preparation),
        "runbook_checks": needs,
        "rollback_rule": release.rollback_rule,
        "listed_builds": ", ".join(release.builds),
        "retired_clients": ", ".join(map(str, retires)),
        "notice_published_on": release.published_on,
        "notice_ends_on": release.notice_ends_on,
        "recovery_plan": release.recovery_plan,
        "accepted_faults": ", ".join(release.accepted),
    }


def _unplanned(kind: ReleaseKind, reason: str, proof: Proof) -> Release:
    now = proof.access.now
    return Release(
        kind=kind, reason=reason, cutover_at=now, checkpoint_at=now + MAX_CHECKPOINT_DELAY
    )


def _close_gate(release: Release, proof: Proof) -> Release:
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


def _mark_ended(release: Release, state: ReleaseState, proof: Proof) -> None:
    release.needed_protocol_checks = queries.needs_protocol_checks()
    release.state, release.ended_at = state, proof.access.now
    release.save(update_fields=["state", "ended_at", "needed_protocol_checks"])


def _retire_clients(release: Release, proof: Proof) -> None:
    """Retire the listed clients as of the cutover, since when the pause has refused them."""
    for client in release.retires.filter(retired_at=None):
        client.retired_at = release.started_at
        client.save(update_fields=["retired_at"])
        with override(settings.LANGUAGE_CODE):
            proof.record(client, event="client.retire", reason=str(release))


def pause_as_host(reason: str) -> Release:
    with authority("cutover.pause", actor=HOST) as current:
        return pause(proof=current.prove(), reason=reason)


def wait_until_drained() -> None:
    """Return once nothing is in flight, and every receipt has been recorded."""
    while in_flight():
        time.sleep(POLL_SECONDS)
        # In case no worker is left to do it.
        transactions.expire_leases()
        attempts.end_expired_leases()
    # A worker would close these a moment later, after the pause had been reported.
    while Delivery.objects.filter(state=DeliveryState.DELIVERED).exists():
        transactions.audit()
