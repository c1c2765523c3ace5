"""This turns restored data into a paused installation that sends and pays nothing twice."""

from datetime import timedelta

from django.db import connection
from django.db.models import Model

from cutover.releases.models import ReleaseState
from cutover.restore import marker, store
from cutover.restore.models import Restore, Withdrawal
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
from workbench.authority.transaction import authority

# The bank, the payer and partners have seen ids of these that the backup lacks. Each skips a fixed
# number, and more for each lost minute, so a second restore also skips the ids that the first used.
IDS_TO_SKIP: dict[type[Model], tuple[int, int]] = {
    Batch: (1000, 1),
    Run: (1000, 1),
    Adjustment: (100_000, 100),
    Payment: (1_000_000, 1000),
}


def finish() -> Restore:
    """Begin the restore's release. It is safe to run again if it is interrupted.

    Everything after the calls in flight is one transaction, which also removes the marker.
    """
    _end_calls_in_flight()
    with authority(RESTORE_ACTION, actor=HOST) as current:
        proof, access = current.prove(), current.access
        store.end_sessions_and_jobs(proof=proof)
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
        restore = store.begin(since, proof=proof)
        restore.replaced_read_to = replaced.last_entry_at if replaced else None
        del current.access  # Entries from here on belong to the restore's own epoch.
        first = clock.business_day(restore.since, access.policy.agency.time_zone)
        reminders.prepare_since(first, current)
        restore.unknown = restoring.mark_unfinished_unknown(proof=proof)
        sent = replaced.sent if replaced else []
        restoring.keep_receipts(sent, proof=proof)
        restoring.add_possible_repeats(sent, is_complete=is_complete, proof=proof)
        _skip_ids(access.now - restore.since)
        store.save(restore, proof=proof)
        store.save_withdrawals(restore, taken, proof=proof)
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
