from django.conf import settings
from django.utils.translation import override

from cutover.checks import conditions
from cutover.checks.results import ConditionContext, ConditionResult
from cutover.releases import journal_check
from cutover.releases import store as releases
from cutover.releases.models import Reading, Release, ReleaseKind
from deliveries.ledger import restoring
from workbench.authority.proofs import Proof


def rehearse(release: Release, *, proof: Proof) -> dict[str, ConditionResult]:
    """Store and return the conditions' present results, and queue a check of the whole journal."""
    proof.require("cutover.rehearse", on=release)
    results = conditions.evaluate_for_storage(ConditionContext(release, proof.access))
    _save_reading(release, results, proof)
    journal_check.request_run(release, since="", proof=proof)
    unmet = [code for code, result in results.items() if result.is_met is False]
    with override(settings.LANGUAGE_CODE):
        labels = "; ".join(str(conditions.CONDITIONS[code].label) for code in unmet)
    proof.record(release, after={"conditions_unmet": labels})
    return results


def reopen(release: Release, *, is_rollback: bool, proof: Proof, note: str) -> None:
    """Open the gate if the conditions are met. Its exclusive lock keeps them from changing."""
    proof.require("cutover.roll_back" if is_rollback else "cutover.resume", on=release)
    context = ConditionContext(release, proof.access, is_rollback, is_final=True)
    results = conditions.evaluate_for_storage(context)
    if any(result.blocks for result in results.values()):
        conditions.require_met(conditions.evaluate(context))  # To refuse in the reader's language.
    conditions.require_met(results)
    _save_reading(release, results, proof)
    if release.kind == ReleaseKind.RESTORE:
        restoring.start_repeat_window(proof=proof)
    releases.open_gate(release, is_rollback=is_rollback, note=note, proof=proof)


def _save_reading(release: Release, results: dict[str, ConditionResult], proof: Proof) -> None:
    Reading.objects.create(
        release=release,
        is_rehearsal=release.is_upcoming,
        at=proof.access.now,
        findings=[[code, each.is_met, each.text, each.value] for code, each in results.items()],
    )
