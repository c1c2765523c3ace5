"""Random work on a small caseload. Set MODEL_SEEDS to "1 2 3" to try other runs."""

import os

import pytest

from tests.support import lifecycle, seals, sweep
from tests.support.model import casework, office
from tests.support.model.world import World

OTHER_SEEDS = [int(seed) for seed in os.environ.get("MODEL_SEEDS", "").split()]
FEWEST_STEPS, MOST_STEPS = 500, 1500
UNENDED_AT_LEAST = 5
WEIGHTS = {
    **dict.fromkeys(casework.STEPS, 1),
    **{casework.submit: 4, casework.approve: 3, casework.catch_up_on_a_review: 3},
    **{casework.amend: 2, casework.start: 2, casework.correct_status: 2, casework.end: 0.6},
    **office.WEIGHTS,
}
TO_REACH = {
    *lifecycle.codes("activate amend suspend terminate expire reinstate reinstate_after_review"),
    *lifecycle.codes("correct_status correct_terms change_caregiver record_per_diem"),
    *(f"review.{verb}" for verb in ("submit", "return", "withdraw", "reschedule")),
    *("review.approve", "review.approve_and_reinstate"),
    *(f"approved as {outcome}" for outcome in ("continued", "continued_with_changes")),
    *(f"approved as {outcome}" for outcome in ("suspended", "terminated")),
    *(f"swept: {leg}" for leg in ("suspend", "terminate", "handoff")),
    *("batch.release", "batch.disburse", "batch.withdraw", "payment.release", "payment.return"),
    *("top_up", "reissue", "recovery", "write_off"),
    *("a paper review", "a paper review with terms", "a change behind a fence"),
    *("a daily sweep", "a drain", "a refusal"),
}


def take_a_step(world):
    families = world.families
    while sum(each.status in casework.UNENDED for each in families.values()) < UNENDED_AT_LEAST:
        world.admit()
    (step,) = world.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
    if step in office.WEIGHTS:
        world.log.append(f"{world.today} {step.__name__}")
        step(world)
    else:
        suits = casework.STEPS[step] if world.random.random() < 0.9 else bool
        if suited := [pair for pair in families.items() if suits(pair[1])]:
            step(world, *world.random.choice(suited[-8:]))
    world.let_decisions_lapse()
    world.compare_agreements()


@pytest.mark.usefixtures("agency")
@pytest.mark.parametrize("seed", OTHER_SEEDS or [1])
def test_agreements_reviews_and_money_follow_a_plain_model(seed, time_machine):
    world = World(seed, time_machine)
    sweep.switch_on("suspend", "terminate", "handoff")

    try:
        for taken in range(1, MOST_STEPS + 1):
            take_a_step(world)
            if taken >= FEWEST_STEPS and (OTHER_SEEDS or set(+world.reached) >= TO_REACH):
                break
        office.run_jobs(world)
    except Exception as error:
        error.add_note("\n".join(["The last steps were:", *world.log[-15:]]))
        raise

    assert seals.said() == []
    if not OTHER_SEEDS:
        assert TO_REACH - set(+world.reached) == set()
