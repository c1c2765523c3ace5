from typing import Any, NamedTuple

from django.db.models import Case, Count, F, Q, QuerySet, Value, When

from reviews.sweep import queries
from reviews.sweep.codes import FINISHED, Failure, Hold, Leg, RowResult, RunState
from reviews.sweep.models import PREVIEW_LIFETIME, Row, Run
from workbench.authority.access import AccessContext
from workbench.ui.columns import badge

UNANNOUNCED = Q(state__in=FINISHED, announcement="")

# These read a `Row`, or anything that is annotated with its columns.
READY = Q(is_ready=True)
HELD = Q(is_ready=False)
CHOSEN = Q(is_chosen=True)
CHANGED = Q(result=RowResult.CHANGED)
LEFT = ~Q(result__in=["", RowResult.CHANGED])


class Tally(NamedTuple):
    leg: Leg
    held: int = 0
    ready: int = 0
    chosen: int = 0
    changed: int = 0
    left: int = 0

    @property
    def found(self) -> int:
        return self.held + self.ready


def tallies(rows: QuerySet[Row]) -> list[Tally]:
    """One for each leg, in their order."""
    parts = (HELD, READY, CHOSEN, CHANGED, LEFT)
    counts = {f"n{place}": Count("leg", filter=part) for place, part in enumerate(parts)}
    by_leg = {leg: found for leg, *found in rows.values_list("leg").annotate(**counts)}
    return [Tally(leg, *by_leg.get(leg, ())) for leg in Leg]


def tallies_for(access: AccessContext, run: Run) -> list[Tally]:
    return tallies(Row.visible_to(access).filter(run=run))


def state_now(access: AccessContext) -> Case:
    return Case(When(Run.out_of_date(access), then=Value(RunState.EXPIRED)), default=F("state"))


def state_of(run: Run, access: AccessContext) -> RunState:
    if run.state != RunState.PREVIEWED:
        return RunState(run.state)
    return RunState(Run.objects.values_list(state_now(access), flat=True).get(pk=run.pk))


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
