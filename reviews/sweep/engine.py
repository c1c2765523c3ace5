"""Carrying out a run, as many short transactions that are each authorized afresh."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from deliveries.events import Event, publish
from reviews.agreements import rules
from reviews.agreements.models import Agreement
from reviews.lifecycle import scheduling
from reviews.lifecycle.store import StatusChange, change_status
from reviews.sweep import queries, store
from reviews.sweep import rules as sweep_rules
from reviews.sweep.codes import EFFECTS, Announcement, Failure, Leg, RowResult, RunState
from reviews.sweep.models import Row, Run
from reviews.sweep.policy import witness_for
from reviews.sweep.refusals import LeaseLost
from reviews.sweep.rules import Candidate, SweepRules
from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Busy, Conflict, NotPermitted, Paused, TryLater
from workbench.authority.transaction import Transaction, authority

# A pause waits for the step in hand, and so does anyone who needs one of its cases.
BATCH_SIZE = 100

logger = logging.getLogger(__name__)


def execute(run: Run) -> None:
    """Enforce a preview that a person has started."""

    def work() -> RunState:
        enforce(run)
        return RunState.COMPLETED

    see_through(run, work)


def see_through(run: Run, work: Callable[[], RunState]) -> None:
    """However the work ends, the run says so. Only a crash leaves that to the next one."""
    state, failure = RunState.FAILED, ""
    try:
        state = work()
    except LeaseLost:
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


def step(run: Run) -> AbstractContextManager[Transaction]:
    if run.executed_by:
        return authority("sweep.execute", actor=Actor.of(run.executed_by), run=run.label)
    return authority("sweep.observe", actor=SYSTEM, run=run.label)


def enforce(run: Run) -> None:
    for leg in Leg:
        waiting = run.rows.filter(leg=leg, is_chosen=True, result="").order_by("agreement")
        ids, after = waiting.values_list("agreement", flat=True), 0
        while batch := list(ids.filter(agreement__gt=after)[:BATCH_SIZE]):
            _enforce_patiently(run, leg, batch)
            after = batch[-1]


def _enforce_patiently(run: Run, leg: Leg, ids: Sequence[int]) -> None:
    """One case that somebody is holding costs the run that row alone."""
    try:
        _enforce(run, leg, ids)
    except Busy:
        if len(ids) > 1:
            for pk in ids:
                _enforce_patiently(run, leg, [pk])
            return
        with step(run) as current:
            proof = current.prove(run)
            store.renew_lease(run, proof=proof)
            store.settle(run, Row.objects.filter(agreement__in=ids), RowResult.BUSY, proof=proof)


def _enforce(run: Run, leg: Leg, ids: Sequence[int]) -> None:
    with step(run) as current:
        Agreement.lock(ids)
        # The floor for executing is checked here, whatever the page checked.
        proof = current.prove(run)
        store.renew_lease(run, proof=proof)
        access, locked = current.access, Agreement.objects.filter(pk__in=ids)
        pages = sweep_rules.pages(
            SweepRules(access.policy, access.today), leg, locked, waived=run.waived
        )
        still = {each.agreement_id: each for page in pages for each in page}
        # A hold is waived for the rows that the preview showed under it, and no others.
        shown = dict(run.rows.filter(agreement__in=ids).values_list("agreement", "hold"))
        agreements = list(locked.select_related(*Agreement.loaded_with))
        scheduling.prefetch_open_reviews(agreements)

        results, changes = defaultdict(list), []
        for agreement in agreements:
            found = still.get(agreement.pk)
            if found is None:
                result = RowResult.MOVED_ON
            elif not found.is_ready or found.hold not in ("", shown[agreement.pk]):
                result = RowResult.HELD
            elif isinstance(allowed := _proof(current, leg, agreement), Proof):
                result = RowResult.CHANGED
                changes.append(_change(allowed, agreement, run, leg, found))
            else:
                result = allowed
            results[result].append(agreement.pk)
        change_status(changes)
        for result, settled in results.items():
            store.settle(run, Row.objects.filter(agreement__in=settled), result, proof=proof)


def _proof(current: Transaction, leg: Leg, agreement: Agreement) -> Proof | RowResult:
    """The executor's own proof or the system's by the leg's switch, or why there is none."""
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


def _change(
    proof: Proof, agreement: Agreement, run: Run, leg: Leg, found: Candidate
) -> StatusChange:
    facts: dict[str, object] = {"sweep": run.pk}
    for review in agreement.open_reviews.values():
        if review.pk == found.review_id:
            facts |= {"review_id": review.pk, "kind": review.kind, "due_on": review.due_on}
    if found.hold:
        facts["included"] = [found.hold]
    note = run.reason if found.hold else ""
    return StatusChange(proof, agreement, *EFFECTS[leg], proof.access.today, note, facts=facts)


def announce(run_id: int) -> None:
    """Apart from the run's own ending, so that the record stands if this cannot be done."""
    try:
        with authority("sweep.announce", actor=SYSTEM) as current:
            Run.lock([run_id])
            for run in Run.objects.filter(queries.UNANNOUNCED, pk=run_id):
                proof = current.prove(run)
                store.record_announcement(run, Announcement.PREPARED, proof=proof)
                publish([_event(run, proof)])
    except TryLater:
        return  # The first tick after the pause comes back to it.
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
