"""The writes to runs, their rows and the handoff ledger."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from reviews.agreements.models import Agreement
from reviews.sweep.codes import Announcement, Failure, Leg, RowResult, RunState
from reviews.sweep.models import Handoff, Row, Run, Skip
from reviews.sweep.refusals import LeaseLost
from reviews.sweep.rules import Candidate
from workbench.authority.locks import SPACE
from workbench.authority.proofs import Proof
from workbench.database import bulk, leases

LEASE = timedelta(minutes=2)
LEASE_LOCK = 0x5357
RUNNERS = ("sweep.execute", "sweep.observe")


def add_preview(run: Run, *, proof: Proof) -> None:
    proof.require("sweep.preview", on=run.office)
    run.save()
    proof.record(run, after={"as_of": run.as_of, "included": run.waived or None}, reason=run.reason)


def pin(run: Run, leg: Leg, found: Sequence[Candidate], *, enforced: bool, proof: Proof) -> None:
    """An agreement that changes legs between two scans stays where it was first found."""
    proof.require("sweep.preview", "sweep.observe", on=run.office)
    nearby = run.rows.filter(
        agreement__gte=found[0].agreement_id, agreement__lte=found[-1].agreement_id
    )
    pinned = set(nearby.values_list("agreement", flat=True))
    bulk.insert(
        [
            Row(
                run_id=run.pk,
                leg=leg.value,
                is_chosen=enforced and each.is_ready,
                **each._asdict(),
            )
            for each in found
            if each.agreement_id not in pinned
        ]
    )


def take_lease(*, proof: Proof) -> bool:
    """Whether this transaction may start a run. One whose lease ran out is ended as crashed."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [SPACE, LEASE_LOCK])
    running = Run.objects.filter(state=RunState.EXECUTING)
    # A run whose row is locked is in the middle of a step, and so is alive.
    for crashed in Run.objects.filter(pk__in=leases.take(running.filter(leases.LAPSED))):
        reporter = proof.transaction.prove(crashed, code="sweep.report")
        end(crashed, RunState.FAILED, Failure.CRASHED, proof=reporter)
    return not running.exists()


def start(run: Run, *, proof: Proof) -> None:
    """The caller has taken the lease."""
    proof.require(*RUNNERS, on=run)
    run.state, run.executed_by = RunState.EXECUTING, proof.access.actor.person
    run.started_at, run.lease_ends_at = proof.access.now, leases.ends_at(LEASE)
    run.save()
    proof.record(run, after={"as_of": run.as_of})


def renew_lease(run: Run, *, proof: Proof) -> None:
    """Every step does this before it commits, so a run that was given up changes nothing more."""
    proof.require(*RUNNERS, on=run)
    running = Run.objects.filter(pk=run.pk, state=RunState.EXECUTING)
    if not running.update(lease_ends_at=leases.ends_at(LEASE)):
        raise LeaseLost


def settle(run: Run, rows: QuerySet[Row], result: RowResult, *, proof: Proof) -> None:
    proof.require(*RUNNERS, on=run)
    rows.filter(run=run).update(result=result)


def end(run: Run, state: RunState, failure: str = "", *, proof: Proof) -> None:
    """Unless it has moved on since it was read."""
    proof.require("sweep.report", on=run)
    as_read = Run.objects.filter(pk=run.pk, state=run.state)
    if as_read.update(state=state, failure=failure, ended_at=proof.access.now, lease_ends_at=None):
        proof.record(run, after={"run_state": state, "run_failure": failure})


def record_announcement(run: Run, announcement: Announcement, *, proof: Proof) -> None:
    proof.require("sweep.announce", on=run)
    Run.objects.filter(pk=run.pk, announcement="").update(announcement=announcement)


def count_skip(*, proof: Proof) -> None:
    proof.require("sweep.observe")
    Skip.objects.create(at=proof.access.now)


def record_handoffs(run: Run, begun: QuerySet[Agreement], *, proof: Proof) -> None:
    """Each per diem once, however many runs see it."""
    proof.require("sweep.observe")
    known = Handoff.objects.filter(
        agreement=OuterRef("pk"), per_diem_from=OuterRef("per_diem_from")
    )
    handoffs = []
    for agreement in begun.filter(~Exists(known)).select_related("case__owner"):
        facts = {"per_diem_from": agreement.per_diem_from}
        handoffs.append(Handoff(agreement_id=agreement.pk, run_id=run.pk, **facts))
        proof.record(agreement, event="sweep.handoff", after=facts)
    bulk.insert(handoffs)
