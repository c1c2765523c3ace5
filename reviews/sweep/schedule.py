"""The daily run. It is asked for every minute, so no clock change or downtime can skip a day."""

from reviews.agreements.models import Agreement
from reviews.sweep import engine, queries, rules, store
from reviews.sweep.codes import Leg, RunState
from reviews.sweep.models import SCHEDULED, Run
from reviews.sweep.policy import Sweep, witness_for
from reviews.sweep.rules import SweepRules
from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM
from workbench.authority.refusals import TryLater
from workbench.authority.transaction import authority
from workbench.database import leases


def tick() -> None:
    try:
        run = _begin()
    except TryLater:
        return
    for pk in list(Run.objects.filter(queries.UNANNOUNCED).values_list("pk", flat=True)):
        engine.announce(pk)
    if run:
        engine.see_through(run, lambda: _sweep(run))


def _begin() -> Run | None:
    """Close what was left open, then start the day's run if it is due."""
    with authority("sweep.observe", actor=SYSTEM) as current:
        proof, access = current.prove(), current.access
        is_free = store.take_lease(proof=proof)
        expired = leases.take(Run.objects.filter(Run.out_of_date(access)))
        for preview in Run.objects.filter(pk__in=expired):
            store.end(preview, RunState.EXPIRED, proof=current.prove(preview, code="sweep.report"))
        if not _is_due(access):
            return None
        if not is_free:
            store.count_skip(proof=proof)
            return None
        run = Run(as_of=access.today, created_at=access.now)
        store.start(run, proof=proof)
    return run


def _is_due(access: AccessContext) -> bool:
    today = Run.objects.filter(SCHEDULED, as_of=access.today)
    return access.policy[Sweep].scheduled and not today.exists()


def _sweep(run: Run) -> RunState:
    policy = AccessContext.of(SYSTEM).policy
    legs = SweepRules(policy, run.as_of)
    enforced = {leg for leg in Leg if witness_for(leg, policy)}
    for leg in Leg:
        for page in rules.pages(legs, leg, Agreement.objects.all()):
            with engine.step(run) as current:
                proof = current.prove()
                store.renew_lease(run, proof=proof)
                store.pin(run, leg, page, enforced=leg in enforced, proof=proof)
                if leg == Leg.HANDOFF:
                    ids = [each.agreement_id for each in page]
                    begun = Agreement.objects.filter(legs.candidate(leg), pk__in=ids)
                    store.record_handoffs(run, begun, proof=proof)
    engine.enforce(run)
    return RunState.COMPLETED if enforced else RunState.OBSERVED
