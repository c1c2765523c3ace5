"""This lists the conditions for reopening, for the dashboard, a rehearsal and the reopening."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext, override
from django.utils.translation import gettext_lazy as _

from cutover.checks import records, system
from cutover.checks.results import ConditionContext, ConditionResult
from cutover.releases.models import ReleaseKind
from cutover.restore.models import ConfirmationKind
from workbench.authority.refusals import Conflict
from workbench.lazy import StrOrPromise


class Condition(NamedTuple):
    label: StrOrPromise
    # It only reads, and returns None if there is nothing to evaluate.
    evaluate: Callable[[ConditionContext], ConditionResult | None]
    kinds: Collection[ReleaseKind] = tuple(ReleaseKind)
    blocks_resume: bool = True
    blocks_rollback: bool = True


PLANNED, RESTORE = [ReleaseKind.PLANNED], [ReleaseKind.RESTORE]


def _confirmation(kind: ConfirmationKind) -> Condition:
    return Condition(kind.label, partial(records.confirmed, kind), RESTORE)


# The keys are stored with each release, and `workbench status --json` prints them.
CONDITIONS = {
    "restore_access": _confirmation(ConfirmationKind.ACCESS),
    "restore_served": _confirmation(ConfirmationKind.SERVED),
    "restore_finished": Condition(_("No restore is half done"), records.finished),
    "restore_payments": _confirmation(ConfirmationKind.PAYMENTS),
    "approved": Condition(_("Every lead has approved"), records.approved, PLANNED),
    # The owners approved the rollback rule beforehand, so going back needs no new decision.
    "checkpoint": Condition(
        _("Checkpoint"), records.checkpoint_met, PLANNED, blocks_rollback=False
    ),
    "drained": Condition(_("Everything has stopped"), system.drained),
    "classified": Condition(_("Unfinished transfers decided"), system.commands_classified, PLANNED),
    "guards": Condition(_("Database protections in place"), system.tables_guarded),
    "migrations": Condition(_("Migrations applied"), system.migrated),
    "one_build": Condition(_("All processes on one build"), system.on_one_build),
    "listed": Condition(
        _("A rollback build is running"), system.on_listed_build, PLANNED, blocks_resume=False
    ),
    # These test the new build. Their failure is a reason to roll back, so it cannot forbid that.
    "checks": Condition(
        _("Every check passed"), records.checks_passed, PLANNED, blocks_rollback=False
    ),
    "admitted": Condition(_("Only allowed changes during the pause"), records.only_allowed_actions),
    "journal": Condition(_("History verified"), records.verified),
}


def evaluate(context: ConditionContext) -> dict[str, ConditionResult]:
    """Return the result of each condition that applies to the release, by its code.

    A rollback also evaluates the conditions that cannot stop it, so that its record has them.
    """
    results = {}
    for code, condition in CONDITIONS.items():
        is_needed = condition.blocks_resume or context.is_rollback
        if not (is_needed and context.release.kind in condition.kinds):
            continue
        if not (result := condition.evaluate(context)):
            continue
        if result.fault in context.release.accepted:
            text = gettext("%s The recovery plan accepts this.") % result.detail
            result = replace(result, is_excused=True, text=text)
        elif context.is_rollback and not condition.blocks_rollback:
            result = replace(result, is_excused=True)
        results[code] = result
    return results


def evaluate_for_storage(context: ConditionContext) -> dict[str, ConditionResult]:
    """Evaluate the conditions in the installation's language, because every reader shares them."""
    with override(settings.LANGUAGE_CODE):
        return evaluate(context)


def require_met(results: dict[str, ConditionResult]) -> None:
    if unmet := [result.detail for result in results.values() if result.blocks]:
        raise Conflict(" ".join(unmet))
