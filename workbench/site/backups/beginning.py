"""Turning restored data into a paused installation that sends and pays nothing twice."""

from collections.abc import Iterator
from datetime import date, timedelta

from django.db import connection
from django.db.models import Model

from cutover.restore import store, unfinished
from cutover.restore.models import Restore
from deliveries.attention.queries import needs_attention
from deliveries.codes import State as Sent
from deliveries.commands import attempts
from deliveries.ledger import restoring
from deliveries.ledger.models import RESTORING, Delivery
from deliveries.messages import codes as message_codes
from deliveries.messages.models import Message
from reviews.agreements.models import Agreement
from reviews.chain.models import Review
from reviews.chain.queries import SUBMITTED
from reviews.codes import Status
from reviews.payments.models import Adjustment, Batch, Payment
from reviews.reminders import schedule
from reviews.sweep import scan
from reviews.sweep import store as sweeps
from reviews.sweep.codes import EFFECTS, Announcement, Hold, Leg, State
from reviews.sweep.legs import Legs
from reviews.sweep.models import Row, Run
from reviews.sweep.queries import UNANNOUNCED
from workbench.authority import clock
from workbench.authority.actors import HOST, SYSTEM
from workbench.authority.standing import Standing
from workbench.authority.transaction import authority

# The bank, the payer and partners have seen forgotten numbers of these, so each skips so many,
# and so many more for each minute. A second restore of one backup then passes the first one's too.
SKIPS: dict[type[Model], tuple[int, int]] = {
    Batch: (1000, 1),
    Run: (1000, 1),
    Adjustment: (100_000, 100),
    Payment: (1_000_000, 1000),
}


def begin() -> Restore:
    """All but the loose ends is one transaction, which also lifts the mark. So it can be rerun."""
    _tie_loose_ends()
    with authority(RESTORING, actor=HOST) as current:
        proof, standing = current.prove(), current.standing
        store.end_what_was_open(proof=proof)
        restore = store.begin(unfinished.lift(connection.connection), proof=proof)
        del current.standing  # Entries from here on belong to the restore's own epoch.
        first = clock.business_day(restore.since, standing.policy.agency.time_zone)
        doubts = [*_from_people(standing), *_from_sweeps(standing, first)]
        schedule.prepare_since(first, current)
        restore.unknown = restoring.forget_unfinished(proof=proof)
        restoring.doubt(doubts, proof=proof)
        _skip_numbers(standing.now - restore.since)
        store.keep(restore, proof=proof)
    return restore


def _tie_loose_ends() -> None:
    # A command keeps its key and its intent, so the payer will say what became of it.
    if flying := list(attempts.IN_FLIGHT.values_list("pk", "tries")):
        attempts.finish(dict.fromkeys(flying, attempts.LOST))
    # A second event for a run would have a new id, so no partner could tell it from the first.
    with authority("sweep.report", actor=SYSTEM) as current:
        for run in Run.objects.filter(UNANNOUNCED):
            proof = current.prove(run, code="sweep.announce")
            sweeps.announce(run, Announcement.FAILED, proof=proof)


def _from_people(standing: Standing) -> Iterator[restoring.Notice]:
    """What somebody's next press would have sent: an approval, a message or a reissue."""
    awaiting = Review.objects.filter(SUBMITTED)
    for case, outcome, status in awaiting.values_list(
        "agreement", "findings__outcome", "agreement__status"
    ):
        also = ("still_suspended", "reinstated") if status == Status.SUSPENDED else ()
        yield from ((case, kind, "") for kind in (outcome, "per_diem", *also))
    unsent = Message.objects.exclude(state=message_codes.State.ISSUED).select_related("newest")
    for message in unsent.iterator():
        yield message.case_id, message_codes.KIND, message.newest.about
    notices = Delivery.objects.filter(case__isnull=False)
    failed = notices.filter(needs_attention(standing.now, notices))
    yield from failed.exclude(state__in=[Sent.PREPARED, Sent.SENDING]).values_list(
        "case", "kind", "about"
    )


def _from_sweeps(standing: Standing, first: date) -> Iterator[restoring.Notice]:
    """A sweep will find these again, and must not tell their families again by itself."""
    legs = Legs(standing.policy, standing.today)
    could_be_warned = (standing.today - first).days >= legs.periods.warning_days
    waived = [Hold.UNWARNED] if could_be_warned else []
    for leg in Leg:
        for page in scan.pages(legs, leg, Agreement.objects.all(), waived=waived):
            yield from ((row.agreement_id, EFFECTS[leg][0], "") for row in page if row.is_ready)
    begun = Row.objects.filter(run__state__in=[State.PREVIEWED, State.EXECUTING], is_chosen=True)
    for case, leg_code in begun.filter(result="").values_list("agreement", "leg"):
        yield case, EFFECTS[leg_code][0], ""


def _skip_numbers(forgotten: timedelta) -> None:
    minutes = max(0, forgotten // timedelta(minutes=1))
    with connection.cursor() as cursor:
        for model, (at_least, a_minute) in SKIPS.items():
            cursor.execute(
                "SELECT setval(sequence, nextval(sequence) + %s)"
                " FROM pg_get_serial_sequence(%s, 'id') AS sequence",
                [at_least + a_minute * minutes, model._meta.db_table],
            )
