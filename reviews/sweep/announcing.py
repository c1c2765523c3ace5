"""Telling partner systems that a run has finished."""

import logging

from deliveries.events import Event, publish
from reviews.sweep import queries, store
from reviews.sweep.codes import Announcement, Failure
from reviews.sweep.models import Run
from workbench.authority.actors import SYSTEM
from workbench.authority.proofs import Proof
from workbench.authority.refusals import NotNow
from workbench.authority.transaction import authority



def announce(run_id: int) -> None:
    """Apart from the run's own ending, so that the record stands if this cannot be done."""
    try:
        with authority("sweep.announce", actor=SYSTEM) as current:
            Run.lock([run_id])
            for run in Run.objects.filter(queries.UNANNOUNCED, pk=run_id):
                proof = current.prove(run)
                store.announce(run, Announcement.PREPARED, proof=proof)
                publish([_event(run, proof)])
    except NotNow:
        return  # The first tick after the pause comes back to it.
    except Exception:
        logger.exception("The event for sweep %s could not be prepared.", run_id)
        with authority("sweep.announce", actor=SYSTEM) as current:
            run = Run.objects.get(pk=run_id)
            store.announce(run, Announcement.FAILED, proof=current.prove(run))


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
