from typing import Any, NamedTuple

from django.db.models import Case, Count, F, Q, QuerySet, Value, When

from reviews.sweep.models import (
    FINISHED,
    PREVIEW_LIFETIME,
    Failure,
    Hold,
    Leg,
    Row,
    RowResult,
    Run,
    RunState,
)
from workbench.authority.access import AccessContext

UNANNOUNCED = Q(state__in=FINISHED, announcement="")

# These filter `Row`, or any queryset that is annotated with its columns.
READY = Q(is_ready=True)
HELD = Q(is_ready=False)
CHOSEN = Q(is_chosen=True)
CHANGED = Q(result=RowResult.CHANGED)
LEFT = ~Q(result__in=["", RowResult.CHANGED])


class Tally(NamedTuple):
    """The counts of a run's rows on one leg."""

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
    """Return the counts of these rows for each leg, in the order of `Leg`."""
    parts = (HELD, READY, CHOSEN, CHANGED, LEFT)
    counts = {f"n{place}": Count("leg", filter=part) for place, part in enumerate(parts)}
    by_leg = {leg: found for leg, *found in rows.values_list("leg").annotate(**counts)}
    return [Tally(leg, *by_leg.get(leg, ())) for leg in Leg]


def visible_tallies(access: AccessContext, run: Run) -> list[Tally]:
    return tallies(Row.visible_to(access).filter(run=run))


def current_state(access: AccessContext) -> Case:
    """Return an expression for a run's state, which counts an out-of-date preview as expired."""
    return Case(When(Run.out_of_date(access), then=Value(RunState.EXPIRED)), default=F("state"))


def state_of(run: Run, access: AccessContext) -> RunState:
    if run.state != RunState.PREVIEWED:
        return RunState(run.state)
    return RunState(Run.objects.values_list(current_state(access), flat=True).get(pk=run.pk))


def run_context(access: AccessContext, run: Run) -> dict[str, Any]:
    """Return the template context that every page about one run shows above its rows."""
    state, counts = state_of(run, access), visible_tallies(access, run)
    return {
        "run": run,
        "state": state,
        "tone": Run.TONES.get(state, "plain"),
        "expires_at": run.created_at + PREVIEW_LIFETIME,
        "included": [Hold(hold).label for hold in run.waived],
        "tallies": [] if run.failure == Failure.CRASHED else counts,
        "has_results": bool(run.started_at) and state != RunState.OBSERVED,
        "is_all_held": any(t.held for t in counts) and not any(t.ready for t in counts),
        "to_do": sum(each.chosen for each in counts),
        "done": sum(each.changed + each.left for each in counts),
    }
