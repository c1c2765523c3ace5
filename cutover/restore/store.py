import json
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import F, Model
from django.utils.translation import gettext_noop

from cutover.releases.models import ReleaseState
from cutover.releases.store import begin_restore
from cutover.restore import lost_changes, marker
from cutover.restore.models import (
    Confirmation,
    ConfirmationKind,
    Restore,
    Withdrawal,
    WithdrawalKind,
)
from cutover.restore.replaced import ReplacedDatabase
from deliveries.ledger import restoring
from deliveries.ledger.models import RESTORE_ACTION
from deliveries.payer import attempts
from reviews.payments.models import Adjustment, Batch, Payment
from reviews.reminders import tasks as reminders
from reviews.sweep import store as sweeps
from reviews.sweep.models import Announcement, Run
from reviews.sweep.queries import UNANNOUNCED
from workbench.authority import clock
from workbench.authority.actors import HOST, SYSTEM
from workbench.authority.models import Capability, Gate, Person
from workbench.authority.proofs import Proof
from workbench.authority.transaction import authority

CONFIRM_ACTIONS = {kind: f"restore.confirm_{kind}" for kind in ConfirmationKind}
# The bank, the payer and partners have seen ids of these that the backup lacks. Each skips a fixed
# number, and more for each lost minute, so a second restore also skips the ids that the first used.
IDS_TO_SKIP: dict[type[Model], tuple[int, int]] = {
    Batch: (1000, 1),
    Run: (1000, 1),
    Adjustment: (100_000, 100),
    Payment: (1_000_000, 1000),
}


def begin(since: datetime, *, proof: Proof) -> Restore:
    """Pause, and return an unsaved restore. The caller counts the unknown messages and saves it."""
    proof.require(RESTORE_ACTION)
    if earlier := Restore.under_way():  # That one was never reconciled either.
        since = min(since, earlier.since)
    # Partners rely on the epoch only rising, and they have seen epochs that the backup lacks.
    minutes = max(0, (proof.access.now - since) // timedelta(minutes=1))
    Gate.objects.update(epoch=F("epoch") + 100 + minutes)
    reason = gettext_noop("Restored to an earlier time. What happened since is being reconciled.")
    return Restore(release=begin_restore(proof=proof, reason=reason), since=since)


def save_withdrawals(restore: Restore, rows: Iterable[Sequence[Any]], *, proof: Proof) -> None:
    """Store the withdrawals that the backup lacks, given the kind, name and facts of each."""
    proof.require(RESTORE_ACTION)
    unique = {json.dumps(each, sort_keys=True): each for each in rows}
    listed = [
        Withdrawal(restore=restore, kind=kind, name=name, facts=facts)
        for kind, name, facts in unique.values()
    ]
    saved = Withdrawal.objects.bulk_create(
        lost_changes.missing_from_backup(listed), batch_size=2000
    )
    # No ordinary action ends a password, and it may have been changed because it had leaked.
    changed = [each.name for each in saved if each.kind == WithdrawalKind.PASSWORD]
    for person in Person.objects.filter(username__in=changed):
        person.set_unusable_password()
        person.save(update_fields=["password"])
        proof.record(person, event="restore.end_password")


def end_sessions_and_jobs(*, proof: Proof) -> None:
    """End sessions, forms, invitations and jobs, which may all have been used since the backup."""
    proof.require(RESTORE_ACTION)
    Gate.objects.update(allowed_people=[])
    Session.objects.all().delete()
    Capability.objects.all().delete()
    for person in Person.objects.exclude(invitation=""):
        person.invitation = ""
        person.save(update_fields=["invitation"])
        proof.record(person, event="restore.end_invitation")
    # Periodic jobs take up whatever is still wanted, and fail an upload or sweep that is not.
    with connection.cursor() as cursor:
        cursor.execute(
            "TRUNCATE procrastinate_jobs, procrastinate_events, procrastinate_periodic_defers,"
            " procrastinate_workers"
        )


def confirm(
    restore: Restore, kind: ConfirmationKind, *, evidence: str, leaves_some: bool, proof: Proof
) -> None:
    proof.require(CONFIRM_ACTIONS[kind], on=restore)
    access = proof.access
    Confirmation.objects.create(
        restore=restore, matter=kind, evidence=evidence, by=access.person, at=access.now
    )
    if kind == ConfirmationKind.ACCESS:
        Gate.objects.update(allowed_people=None)
    proof.record(restore, after={"access_left": True} if leaves_some else None)


def record_list(
    restore: Restore, *, digest: str, rows: int, new: int, unseen: list[str], proof: Proof
) -> None:
    """Journal an uploaded list, and make any open confirmation form stale."""
    proof.require(proof.action.code, on=proof.subject)
    restore.save(update_fields=["revision"])
    facts = {"file_digest": digest, "listed": rows, "news": new, "stored": {"unseen": unseen}}
    proof.record(restore, after=facts)


def finish() -> Restore:
    """Begin the restore's release. It is safe to run again if it is interrupted.

    Everything after the calls in flight is one transaction, which also removes the marker.
    """
    _end_calls_in_flight()
    with authority(RESTORE_ACTION, actor=HOST) as current:
        proof, access = current.prove(), current.access
        end_sessions_and_jobs(proof=proof)
        replaced = ReplacedDatabase.from_marker(connection.connection)
        since = marker.remove(connection.connection)
        if replaced and not replaced.continues_backup(since):
            replaced = None
        # A backup that was taken while another restore was being reconciled has that one's list.
        outstanding = Withdrawal.objects.filter(restore__release__state=ReleaseState.UNDER_WAY)
        taken = [
            *outstanding.values_list("kind", "name", "facts"),
            *(replaced.taken if replaced else ()),
        ]
        is_complete = bool(replaced and replaced.is_complete())
        restore = begin(since, proof=proof)
        restore.replaced_read_to = replaced.last_entry_at if replaced else None
        del current.access  # Entries from here on belong to the restore's own epoch.
        first = clock.business_day(restore.since, access.policy.agency.time_zone)
        reminders.prepare_since(first, current)
        restore.unknown = restoring.mark_unfinished_unknown(proof=proof)
        sent = replaced.sent if replaced else []
        restoring.keep_receipts(sent, proof=proof)
        restoring.add_possible_repeats(sent, is_complete=is_complete, proof=proof)
        _skip_ids(access.now - restore.since)
        restore.save(force_insert=True)
        facts = {"restored_to": restore.since, "made_unknown": restore.unknown}
        proof.record(restore, event="restore.forget", after=facts)
        save_withdrawals(restore, taken, proof=proof)
    return restore


def _end_calls_in_flight() -> None:
    # A command keeps its key and its intent, so the payer will say what became of it.
    if commands := list(attempts.IN_FLIGHT.values_list("pk", "tries")):
        attempts.finish(dict.fromkeys(commands, attempts.WORKER_LOST))
    # A second event for a run would have a new id, so no partner could tell it from the first.
    with authority("sweep.report", actor=SYSTEM) as current:
        for run in Run.objects.filter(UNANNOUNCED):
            proof = current.prove(run, code="sweep.announce")
            sweeps.record_announcement(run, Announcement.FAILED, proof=proof)


def _skip_ids(lost_time: timedelta) -> None:
    minutes = max(0, lost_time // timedelta(minutes=1))
    with connection.cursor() as cursor:
        for model, (at_least, per_minute) in IDS_TO_SKIP.items():
            cursor.execute(
                "SELECT setval(sequence, nextval(sequence) + %s)"
                " FROM pg_get_serial_sequence(%s, 'id') AS sequence",
                [at_least + per_minute * minutes, model._meta.db_table],
            )
