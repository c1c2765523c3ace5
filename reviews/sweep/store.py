"""The writes to runs, their rows and the handoff ledger."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement
from reviews.sweep.models import (
    Announcement,
    Failure,
    Handoff,
    Leg,
    Row,
    RowResult,
    Run,
    RunState,
    Skip,
)
from reviews.sweep.rules import Candidate
from workbench.authority.locks import SPACE
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.database import bulk, leases

LEASE = timedelta(minutes=2)
LEASE_LOCK = 0x5357
RUNNING_ACTIONS = ("sweep.execute", "sweep.observe")


class LeaseLost(Conflict):
    code = "sweep-lease-lost"
    sentence = _("This sweep has already finished.")


def add_preview(run: Run, *, proof: Proof) -> None:
    proof.require("sweep.preview", on=run.office)
    run.save()
    proof.record(run, after={"as_of": run.as_of, "included": run.waived or None}, reason=run.reason)


def add_rows(
    run: Run, leg: Leg, candidates: Sequence[Candidate], *, enforced: bool, proof: Proof
) -> None:
    """Add a row for each candidate, unless an earlier leg of this run already found it."""
    proof.require("sweep.preview", "sweep.observe", on=run.office)
    nearby = run.rows.filter(
        agreement__gte=candidates[0].agreement_id, agreement__lte=candidates[-1].agreement_id
    )
    added = set(nearby.values_list("agreement", flat=True))
    bulk.insert(
        [
            Row(
                run_id=run.pk,
                leg=leg.value,
                is_chosen=enforced and each.is_ready,
                **each._asdict(),
            )
            for each in candidates
            if each.agreement_id not in added
        ]
    )


def claim_lease(*, proof: Proof) -> bool:
    """Return whether this transaction may start a run, first ending any whose lease ran out."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [SPACE, LEASE_LOCK])
    running = Run.objects.filter(state=RunState.EXECUTING)
    # A run whose row is locked is in the middle of a batch, so it has not crashed.
    for crashed in Run.objects.filter(pk__in=leases.take(running.filter(leases.LAPSED))):
        reporter = proof.transaction.prove(crashed, code="sweep.report")
        end(crashed, RunState.FAILED, Failure.CRASHED, proof=reporter)
    return not running.exists()


def start(run: Run, *, proof: Proof) -> None:
    """Mark the run as executing. The caller must have called `claim_lease`."""
    proof.require(*RUNNING_ACTIONS, on=run)
    run.state, run.executed_by = RunState.EXECUTING, proof.access.actor.person
    run.started_at, run.lease_ends_at = proof.access.now, leases.ends_at(LEASE)
    run.save()
    proof.record(run, after={"as_of": run.as_of})


def renew_lease(run: Run, *, proof: Proof) -> None:
    """Extend the lease, or raise `LeaseLost`, so that a run that was ended changes nothing more."""
    proof.require(*RUNNING_ACTIONS, on=run)
    running = Run.objects.filter(pk=run.pk, state=RunState.EXECUTING)
    if not running.update(lease_ends_at=leases.ends_at(LEASE)):
        raise LeaseLost


def record_result(run: Run, rows: QuerySet[Row], result: RowResult, *, proof: Proof) -> None:
    proof.require(*RUNNING_ACTIONS, on=run)
    rows.filter(run=run).update(result=result)


def end(run: Run, state: RunState, failure: str = "", *, proof: Proof) -> None:
    """Give the run its final state, unless its state has changed since it was read."""
    proof.require("sweep.report", on=run)
    unchanged = Run.objects.filter(pk=run.pk, state=run.state)
    if unchanged.update(
        state=state, failure=failure, ended_at=proof.access.now, lease_ends_at=None
    ):
        proof.record(run, after={"run_state": state, "run_failure": failure})


def record_announcement(run: Run, announcement: Announcement, *, proof: Proof) -> None:
    proof.require("sweep.announce", on=run)
    Run.objects.filter(pk=run.pk, announcement="").update(announcement=announcement)


def count_skip(*, proof: Proof) -> None:
    proof.require("sweep.observe")
    Skip.objects.create(at=proof.access.now)


def record_handoffs(run: Run, begun: QuerySet[Agreement], *, proof: Proof) -> None:
    """Record each of these agreements' per diems, unless an earlier run has."""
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
