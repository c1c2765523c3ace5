"""Carries out a sweep in many short transactions, each of which is authorized again."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from deliveries.events import Event, publish
from reviews.agreements import rules
from reviews.agreements.models import Agreement
from reviews.agreements.notices.wording import OFFICES_ABOVE
from reviews.lifecycle import scheduling
from reviews.lifecycle.store import StatusChange, change_status
from reviews.sweep import queries, store
from reviews.sweep.models import EFFECTS, Announcement, Failure, Leg, Row, RowResult, Run, RunState
from reviews.sweep.policy import witness_for
from reviews.sweep.rules import Candidate, SweepRules
from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.proofs import Proof, Transaction
from workbench.authority.refusals import Busy, Conflict, NotPermitted, Paused, TryLater
from workbench.authority.transaction import authority

# Batches are small, since a pause and anyone who needs one of these cases must wait for one.
BATCH_SIZE = 100

logger = logging.getLogger(__name__)


def run_and_report(run: Run, work: Callable[[Run], RunState]) -> None:
    """Do a run's work, then record and announce how it ended. The next run reports a crash."""
    state, failure = RunState.FAILED, ""
    try:
        state = work(run)
    except store.LeaseLost:
        return
    except Paused:
        failure = Failure.PAUSED
    except NotPermitted:
        failure = Failure.NOT_PERMITTED
    except Exception:
        logger.exception("%s failed.", run)
        failure = Failure.ERROR
    with authority("sweep.report", actor=SYSTEM, run=run.label) as current:
        store.end(run, state, failure, proof=current.prove(run))
    announce(run.pk)


def batch_transaction(run: Run) -> AbstractContextManager[Transaction]:
    """Return an authority transaction for whoever started the run: a person or the system."""
    if run.executed_by:
        return authority("sweep.execute", actor=Actor.of(run.executed_by), run=run.label)
    return authority("sweep.observe", actor=SYSTEM, run=run.label)


def enforce(run: Run) -> RunState:
    """Change the agreement of each chosen row that has no result yet."""
    for leg in Leg:
        waiting = run.rows.filter(leg=leg, is_chosen=True, result="").order_by("agreement")
        ids, after = waiting.values_list("agreement", flat=True), 0
        while batch := list(ids.filter(agreement__gt=after)[:BATCH_SIZE]):
            _enforce_skipping_locked(run, leg, batch)
            after = batch[-1]
    return RunState.COMPLETED


def _enforce_skipping_locked(run: Run, leg: Leg, ids: Sequence[int]) -> None:
    """Enforce a batch. If a case is locked, retry one by one so that only its row is left."""
    try:
        _enforce_batch(run, leg, ids)
    except Busy:
        if len(ids) > 1:
            for pk in ids:
                _enforce_skipping_locked(run, leg, [pk])
            return
        with batch_transaction(run) as current:
            proof = current.prove(run)
            store.renew_lease(run, proof=proof)
            store.record_result(
                run, Row.objects.filter(agreement__in=ids), RowResult.BUSY, proof=proof
            )


def _enforce_batch(run: Run, leg: Leg, ids: Sequence[int]) -> None:
    """Lock these agreements, check each against the rules again, and change those that qualify."""
    with batch_transaction(run) as current:
        Agreement.lock(ids)
        # The executor's authority is checked again for each batch.
        proof = current.prove(run)
        store.renew_lease(run, proof=proof)
        access, locked = current.access, Agreement.objects.filter(pk__in=ids)
        pages = SweepRules(access.policy, access.today).pages(leg, locked, waived=run.waived)
        candidates = {each.agreement_id: each for page in pages for each in page}
        # A hold is waived only for the rows that the preview listed under it.
        previewed = dict(run.rows.filter(agreement__in=ids).values_list("agreement", "hold"))
        agreements = list(locked.select_related(*Agreement.loaded_with, OFFICES_ABOVE))
        scheduling.prefetch_open_reviews(agreements)

        results, changes = defaultdict(list), []
        for agreement in agreements:
            candidate = candidates.get(agreement.pk)
            if candidate is None:
                result = RowResult.MOVED_ON
            elif not candidate.is_ready or candidate.hold not in ("", previewed[agreement.pk]):
                result = RowResult.HELD
            elif isinstance(allowed := _prove(current, leg, agreement), Proof):
                result = RowResult.CHANGED
                changes.append(_status_change(allowed, agreement, run, leg, candidate))
            else:
                result = allowed
            results[result].append(agreement.pk)
        change_status(changes)
        for result, settled in results.items():
            store.record_result(run, Row.objects.filter(agreement__in=settled), result, proof=proof)


def _prove(current: Transaction, leg: Leg, agreement: Agreement) -> Proof | RowResult:
    """Return a proof for the change, by the executor's role or the policy's switch, or why not."""
    try:
        if current.actor.person:
            current.prove(agreement)  # It may have been transferred out of their region.
            return current.prove(agreement, code=rules.action_for(agreement, EFFECTS[leg][0]))
        witness = witness_for(leg, current.access.policy)
        return current.prove_by(witness, agreement) if witness else RowResult.SWITCHED_OFF
    except NotPermitted:
        return RowResult.NOT_PERMITTED
    except Conflict:
        return RowResult.MOVED_ON


def _status_change(
    proof: Proof, agreement: Agreement, run: Run, leg: Leg, candidate: Candidate
) -> StatusChange:
    facts: dict[str, object] = {"sweep": run.pk}
    for review in agreement.open_reviews.values():
        if review.pk == candidate.review_id:
            facts |= {"review_id": review.pk, "kind": review.kind, "due_on": review.due_on}
    if candidate.hold:
        facts["included"] = [candidate.hold]
    note = run.reason if candidate.hold else ""
    return StatusChange(proof, agreement, *EFFECTS[leg], proof.access.today, note, facts=facts)


def announce(run_id: int) -> None:
    """Prepare the event for a finished run, apart from its ending so that the ending stands."""
    try:
        with authority("sweep.announce", actor=SYSTEM) as current:
            Run.lock([run_id])
            for run in Run.objects.filter(queries.UNANNOUNCED, pk=run_id):
                proof = current.prove(run)
                store.record_announcement(run, Announcement.PREPARED, proof=proof)
                publish([_event(run, proof)])
    except TryLater:
        return  # The first tick after the pause tries again.
    except Exception:
        logger.exception("The event for sweep %s could not be prepared.", run_id)
        with authority("sweep.announce", actor=SYSTEM) as current:
            run = Run.objects.get(pk=run_id)
            store.record_announcement(run, Announcement.FAILED, proof=current.prove(run))


def _event(run: Run, proof: Proof) -> Event:
    tallies = queries.tallies(run.rows.all())
    counts = {
        each.leg.value: {"candidates": each.found, "changed": each.changed} for each in tallies
    }
    data = {
        "run": run.pk,
        "as_of": run.as_of.isoformat(),
        "scheduled": run.office_id is None,
        "state": run.state,
        "failure": run.failure or None,
        "legs": None if run.failure == Failure.CRASHED else counts,
    }
    return Event(proof, "sweep.finished", data)
