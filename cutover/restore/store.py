import json
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import F
from django.utils.translation import gettext_noop

from cutover.releases.store import begin_restore
from cutover.restore import lost_changes
from cutover.restore.models import (
    Confirmation,
    ConfirmationKind,
    Restore,
    Withdrawal,
    WithdrawalKind,
)
from deliveries.ledger.models import RESTORE_ACTION
from workbench.authority.models import Capability, Gate, Person
from workbench.authority.proofs import Proof

CONFIRM_ACTIONS = {kind: f"restore.confirm_{kind}" for kind in ConfirmationKind}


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


def save(restore: Restore, *, proof: Proof) -> None:
    proof.require(RESTORE_ACTION)
    restore.save(force_insert=True)
    facts = {"restored_to": restore.since, "made_unknown": restore.unknown}
    proof.record(restore, event="restore.forget", after=facts)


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
