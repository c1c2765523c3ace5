"""What every page about one run shows above its rows."""

from typing import Any

from reviews.sweep import queries
from reviews.sweep.codes import Failure, Hold, RunState
from reviews.sweep.models import PREVIEW_LIFETIME, Run
from workbench.authority.access import AccessContext
from workbench.ui.columns import badge


def run_context(access: AccessContext, run: Run) -> dict[str, Any]:
    state, tallies = queries.state_of(run, access), queries.tallies_for(access, run)
    return {
        "run": run,
        "state": state,
        "badge": badge(state.label, Run.TONES.get(state, "plain")),
        "expires_at": run.created_at + PREVIEW_LIFETIME,
        "included": [Hold(hold).label for hold in run.waived],
        "tallies": [] if run.failure == Failure.CRASHED else tallies,
        "has_results": bool(run.started_at) and state != RunState.OBSERVED,
        "is_all_held": any(t.held for t in tallies) and not any(t.ready for t in tallies),
        "to_do": sum(each.chosen for each in tallies),
        "done": sum(each.changed + each.left for each in tallies),
    }
