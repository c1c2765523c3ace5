"""The daily sweep. A job checks every minute, so that no clock change or outage skips a day."""

from procrastinate.contrib.django import app

from reviews.agreements.models import Agreement
from reviews.sweep import engine, queries, store
from reviews.sweep.models import SCHEDULED, Leg, Run, RunState
from reviews.sweep.policy import Sweep, witness_for
from reviews.sweep.rules import SweepRules
from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM
from workbench.authority.refusals import TryLater
from workbench.authority.transaction import authority
from workbench.database import leases


def tick() -> None:
    """Run today's sweep if it is due, and announce any finished run that has not been announced."""
    try:
        run = _begin()
    except TryLater:
        return
    for pk in list(Run.objects.filter(queries.UNANNOUNCED).values_list("pk", flat=True)):
        engine.announce(pk)
    if run:
        engine.run_and_report(run, _sweep)


def _begin() -> Run | None:
    """End crashed runs and expired previews, then start and return today's run if it is due."""
    with authority("sweep.observe", actor=SYSTEM) as current:
        proof, access = current.prove(), current.access
        is_free = store.claim_lease(proof=proof)
        expired = leases.take(Run.objects.filter(Run.out_of_date(access)))
        for preview in Run.objects.filter(pk__in=expired):
            store.end(preview, RunState.EXPIRED, proof=current.prove(preview, code="sweep.report"))
        today = Run.objects.filter(SCHEDULED, as_of=access.today)
        if not access.policy[Sweep].scheduled or today.exists():
            return None
        if not is_free:
            store.count_skip(proof=proof)
            return None
        run = Run(as_of=access.today, created_at=access.now)
        store.start(run, proof=proof)
    return run


def _sweep(run: Run) -> RunState:
    """Record every candidate, and enforce the legs whose switches are on."""
    policy = AccessContext.of(SYSTEM).policy
    rules = SweepRules(policy, run.as_of)
    enforced = {leg for leg in Leg if witness_for(leg, policy)}
    for leg in Leg:
        for page in rules.pages(leg, Agreement.objects.all()):
            with engine.batch_transaction(run) as current:
                proof = current.prove()
                store.renew_lease(run, proof=proof)
                store.add_rows(run, leg, page, enforced=leg in enforced, proof=proof)
                if leg == Leg.HANDOFF:
                    ids = [each.agreement_id for each in page]
                    begun = Agreement.objects.filter(rules.candidate(leg), pk__in=ids)
                    store.record_handoffs(run, begun, proof=proof)
    engine.enforce(run)
    return RunState.COMPLETED if enforced else RunState.OBSERVED


@app.task(name="reviews.sweep.tasks.execute_sweep")
def execute_sweep(run_id: int) -> None:
    for run in Run.objects.filter(pk=run_id, state=RunState.EXECUTING):
        engine.run_and_report(run, engine.enforce)


@app.periodic(cron="* * * * *")
@app.task(name="reviews.sweep.tasks.sweep", queueing_lock="sweep")
def sweep(timestamp: int) -> None:
    tick()
