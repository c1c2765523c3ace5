"""What every page about one run shows above its rows."""

from typing import Any

from reviews.sweep import queries
from reviews.sweep.codes import Failure, Hold, State
from reviews.sweep.models import PREVIEW_LIFETIME, Run
from workbench.authority.standing import Standing
from workbench.pages.columns import badge


def run_context(standing: Standing, run: Run) -> dict[str, Any]:
    state, tallies = queries.state_of(run, standing), queries.tallies_for(standing, run)
    return {
        "run": run,
        "state": state,
        "badge": badge(state.label, Run.TONES.get(state, "plain")),
        "expires_at": run.created_at + PREVIEW_LIFETIME,
        "included": [Hold(hold).label for hold in run.waived],
        "tallies": [] if run.failure == Failure.CRASHED else tallies,
        "has_results": bool(run.started_at) and state != State.OBSERVED,
        "is_all_held": any(t.held for t in tallies) and not any(t.ready for t in tallies),
        "to_do": sum(each.chosen for each in tallies),
        "done": sum(each.changed + each.left for each in tallies),
    }
