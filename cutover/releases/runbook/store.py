from collections.abc import Sequence
from typing import Any, NamedTuple

from cutover.releases.models import EDIT_ACTIONS, Release
from cutover.releases.runbook import queries
from cutover.releases.runbook.models import (
    PROTOCOL_CHECKS,
    Check,
    Evidence,
    Result,
    RunbookItem,
    Step,
)
from workbench.authority.models import Person
from workbench.authority.proofs import Proof


class PlannedStep(NamedTuple):
    text: str
    owner: Person
    is_preparation: bool


def add_protocol_checks(release: Release, *, proof: Proof) -> None:
    proof.require("cutover.plan")
    Check.objects.bulk_create(
        Check(release=release, position=position, code=code, needs=Evidence.OBSERVED)
        for position, code in enumerate(PROTOCOL_CHECKS)
    )


def set_steps(release: Release, steps: Sequence[PlannedStep], *, proof: Proof) -> None:
    proof.require(*EDIT_ACTIONS, on=release)
    _set_items(Step, release, queries.steps(release), [step._asdict() for step in steps])


def set_checks(release: Release, checks: Sequence[tuple[str, int]], *, proof: Proof) -> None:
    proof.require(*EDIT_ACTIONS, on=release)
    wanted = [{"text": text, "needs": needs} for text, needs in checks]
    _set_items(Check, release, queries.own_checks(release), wanted)


def tick(step: Step, *, is_done: bool, note: str, proof: Proof) -> None:
    proof.require("cutover.tick" if is_done else "cutover.untick", on=step)
    access = proof.access
    step.done_by, step.done_at = (access.person, access.now) if is_done else (None, None)
    step.note = note
    step.save(update_fields=["done_by", "done_at", "note"])
    proof.record(step.release, after={"runbook_step": step.text}, reason=note)


def record(result: Result, *, proof: Proof) -> None:
    check = result.of
    proof.require("cutover.record", on=check)
    result.by, result.at = proof.access.person, proof.access.now
    result.is_rehearsal = check.release.is_upcoming
    result.save()
    check.save(update_fields=["revision"])  # This makes an open form for the check stale.
    facts = {
        "runbook_check": str(check),
        "check_passed": result.passed,
        "evidence_class": result.evidence_class,
    }
    proof.record(check.release, after=facts, reason=result.evidence)


def _set_items(
    model: type[RunbookItem],
    release: Release,
    existing: Sequence[RunbookItem],
    wanted: Sequence[dict[str, Any]],
) -> None:
    """Replace the list. An item whose text is unchanged keeps its tick or its results."""
    unmatched = list(existing)
    for position, fields in enumerate(wanted):
        if item := next((each for each in unmatched if each.text == fields["text"]), None):
            unmatched.remove(item)
        item = item or model(release=release)
        for name, value in {**fields, "position": position}.items():
            setattr(item, name, value)
        item.save()
    model._default_manager.filter(pk__in=[item.pk for item in unmatched]).update(is_dropped=True)
