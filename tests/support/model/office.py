"""Random steps on the whole caseload: the clock, the jobs, the sweep and finance."""

from collections import Counter

from reviews.payments import jobs
from reviews.payments.models import Adjustment, Batch, Month, Payment, QueuedMonth
from reviews.sweep.models import Run
from tests.support import sweep
from tests.support.model.plain import days, later


def pass_time(world):
    first = later(world.today.replace(day=1), 1)
    ahead = [world.today + days(n) for n in (1, 14, 15, 31, 62)]
    world.go_to(world.random.choice([first, max(first - days(1), ahead[0]), *ahead]))


def run_jobs_in_part(world):
    """As when a worker's turn ends, or it is stopped."""
    if world.random.random() < 0.5:
        jobs.open_next(0)
    else:
        world.reached["a drain"] += bool(jobs.drain_chunk())


def run_jobs(world):
    for row in QueuedMonth.objects.filter(state="old").order_by("pk")[:1]:
        world.attempt("finance", "payment.recalculate", row.agreement, allowed=True)
    jobs.catch_up()
    world.compare_months()


def run_a_sweep(world):
    found = {family: family.swept(world.today) for family in world.families.values()}
    effects = {family: effect for family, effect in found.items() if effect}
    if world.random.random() < 0.3:
        # Nobody has been warned, so the schedule may only hand off.
        is_first = not Run.objects.filter(office=None, as_of=world.today).exists()
        effects = {
            f: effect for f, effect in effects.items() if is_first and effect[0] == "handoff"
        }
        sweep.daily()
        world.reached["a daily sweep"] += 1
    else:
        answers = {"include": ["unwarned"], "reason": "They were telephoned."}
        world.attempt("regional", "sweep.preview", sweep.office("R-N"), allowed=True, **answers)
        run, counts = Run.objects.latest("pk"), Counter(leg for leg, *_ in effects.values())
        world.attempt("regional", "sweep.execute", run, allowed=True, **counts)
        sweep.work(run)
    for family, (leg, status, reason) in effects.items():
        family.move(status, reason, world.today, world.today)
        world.reached[f"swept: {leg}"] += 1


def _account(world, record):
    return world.families[record.agreement].accounts[record.month]


def release(world):
    """The jobs may be behind, and still nothing may go that the model does not owe."""
    due = Payment.objects.filter(state="due", month__lt=world.today.replace(day=1))
    waiting = set(QueuedMonth.objects.values_list("agreement", "month"))
    if not (candidates := list(due.select_related("agreement__case").order_by("-month", "pk"))):
        return
    chosen = world.random.choice(candidates[:8])
    ready = [p for p in candidates if p.month == chosen.month and p.month_key not in waiting]
    if ready and world.random.random() < 0.7:
        figures = {"count": len(ready), "total": sum(payment.amount for payment in ready)}
        world.attempt("finance", "batch.release", Month.of(chosen.month), allowed=True, **figures)
    elif world.attempt("finance", "payment.release", chosen, allowed=chosen in ready):
        ready = [chosen]
    else:
        return
    world.batches[Batch.objects.latest("pk")] = ready
    for payment in ready:
        family, account = world.families[payment.agreement], _account(world, payment)
        account.at_bank.append(payment.amount)
        assert sum(account.at_bank) <= account.owed(family.due(payment.month)), f"{payment}"
        assert payment.payee_id == family.payees.days[payment.month], f"{payment}"


def settle(world):
    if not world.batches:
        return
    batch = world.random.choice(list(world.batches))
    code = world.random.choice(["batch.disburse", "batch.disburse", "batch.withdraw"])
    world.attempt("finance", code, batch, allowed=True, reason="Wrong account", unpaid="on")
    for payment in world.batches.pop(batch):
        account = _account(world, payment)
        account.at_bank.remove(payment.amount)
        if code == "batch.disburse":
            account.disbursed.append(payment.amount)


def hear_of_a_return(world):
    if paid := list(Payment.objects.filter(state="disbursed").order_by("month", "agreement", "pk")):
        payment = world.random.choice(paid)
        world.attempt("finance", "payment.return", payment, allowed=True, reason="Closed account")
        account = _account(world, payment)
        account.disbursed.remove(payment.amount)
        account.returned.append(payment.amount)


def resolve(world):
    unresolved = Adjustment.objects.filter(stage__in=["open", "proposed"])
    if not (candidates := list(unresolved.order_by("month", "agreement"))):
        return
    adjustment = world.random.choice(candidates)
    resolution = adjustment.resolution
    if not resolution:
        paying = "reissue" if adjustment.is_return else "top_up"
        usual = paying if adjustment.amount > 0 else "recovery"
        resolution = world.random.choice([usual, usual, usual, "write_off"])
        answers = {"resolution": resolution, "note": "Agreed."}
        world.attempt("finance", "adjustment.propose", adjustment, allowed=True, **answers)
    is_current = not adjustment.queued_month
    if world.attempt("finance2", "adjustment.approve", adjustment, allowed=is_current):
        world.reached[resolution] += 1
        if resolution in ("recovery", "write_off"):
            _account(world, adjustment).decided += adjustment.amount


WEIGHTS = {
    pass_time: 3,
    run_jobs_in_part: 1,
    run_jobs: 4,
    run_a_sweep: 2,
    release: 3,
    settle: 3,
    hear_of_a_return: 1.5,
    resolve: 3,
}
