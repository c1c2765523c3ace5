"""Random steps on one agreement. Each asks the model what is allowed, then updates it."""

from copy import deepcopy
from dataclasses import replace

from tests.support import lifecycle, make
from tests.support.model.plain import LIVE, days, later

UNENDED = ("pending", *LIVE)
REASONS = {
    "suspended": "temporarily_absent",
    "terminated": "adoption",
    "expired": "aged_out",
    "declined": "denied",
}
STEPS = {}


def step(*, suits=lambda family: family.status in LIVE):
    """It is mostly tried on a family that it suits, and sometimes on any."""

    def register(take):
        STEPS[take] = suits
        return take

    return register


def awaiting(family):
    return [kind for kind, slot in family.slots.items() if slot.findings]


def _slot(world, agreement, family, preferred=()):
    kind = world.random.choice(sorted(preferred or family.slots))
    return kind, family.slots[kind], make.review(agreement, kind)


@step(suits=lambda family: len(awaiting(family)) < len(family.slots))
def submit(world, agreement, family):
    if not family.slots:
        return
    kind, slot, review = _slot(world, agreement, family)
    outcomes = [*["continued", "continued_with_changes"] * 3, "suspended", "terminated"]
    outcome = world.random.choice(outcomes)
    findings = {"outcome": outcome, "completed_on": world.some_day(world.today - days(20))}
    if outcome == "continued_with_changes":
        findings["monthly_amount"] = world.some_amount()
    elif outcome != "continued":
        findings["reason"] = REASONS[outcome]
    allowed = not slot.findings and family.accepts(kind, findings, world.today)
    allowed &= findings["completed_on"] >= world.today - days(180)
    # The note keeps it from being taken for the last submission, sent again.
    note = f"Visit {len(world.log)}"
    if world.attempt("caseworker", "review.submit", review, allowed=allowed, note=note, **findings):
        slot.findings, slot.touched = findings, world.today
        if (kind, outcome) == ("paper", "continued"):
            family.complete(kind, findings, world.today)
            world.reached["a paper review"] += 1
    elif (kind, outcome) == ("paper", "continued_with_changes"):
        world.reached["a paper review with terms"] += 1


@step(suits=awaiting)
def approve(world, agreement, family):
    if not family.slots:
        return
    kind, slot, review = _slot(world, agreement, family, awaiting(family))
    allowed = slot.findings and family.accepts(kind, slot.findings, world.today)
    code, answers = "review.approve", {}
    if allowed and family.reason == "review_overdue" and world.random.random() < 0.5:
        after = deepcopy(family)
        after.complete(kind, slot.findings, world.today)
        code, answers = "review.approve_and_reinstate", {"on": family.statuses.since}
        allowed = after.is_reviewed
    if world.attempt("supervisor", code, review, allowed=allowed, date_checked="on", **answers):
        world.reached[f"approved as {slot.findings['outcome']}"] += 1
        family.complete(kind, slot.findings, world.today)
        if answers:
            family.move("active", "", answers["on"], world.today)


@step(suits=lambda family: family.reason == "review_overdue" and not family.is_reviewed)
def catch_up_on_a_review(world, agreement, family):
    (approve if awaiting(family) else submit)(world, agreement, family)


@step(suits=awaiting)
def send_back(world, agreement, family):
    if not family.slots:
        return
    _kind, slot, review = _slot(world, agreement, family, awaiting(family))
    by, code = world.random.choice(
        [("supervisor", "review.return"), ("caseworker", "review.withdraw")]
    )
    if world.attempt(by, code, review, allowed=slot.findings, reason="Look again."):
        slot.findings, slot.touched = None, world.today


@step()
def reschedule(world, agreement, family):
    if not family.slots:
        return
    kind, slot, review = _slot(world, agreement, family)
    by, end = world.random.choice(["supervisor", "regional"]), family.window_ends(kind)
    due = world.random.choice([world.today - days(40), world.today, end, end + days(1)])
    allowed = not slot.findings and (by == "regional" or world.today <= due <= end)
    done = world.attempt(by, "review.reschedule", review, allowed=allowed, due_on=due)
    if done and due != slot.due:
        family.slots[kind] = replace(slot, due=due, moved=slot.history(world.today))


@step()
def amend(world, agreement, family):
    amount, on = world.some_amount(), world.some_day(family.amounts.since)
    if family.status == "pending":
        on = family.amounts.since
    allowed = family.status in UNENDED and family.amounts.since <= on <= world.today
    answers = {"monthly_amount": amount, "on": on}
    if world.attempt("supervisor", "agreement.amend", agreement, allowed=allowed, **answers):
        family.amounts.enter(amount, on)


def _stop(world, agreement, family, verb, status, reason):
    on = world.some_day(family.statuses.since)
    allowed = family.status in LIVE and family.statuses.since <= on <= world.today
    if reason == "review_overdue":
        allowed &= family.status == "active" and any(s.due < on for s in family.slots.values())
        allowed &= not awaiting(family)
    answers = {"reason": reason, "on": on}
    if world.attempt("supervisor", f"agreement.{verb}", agreement, allowed=allowed, **answers):
        family.move(status, reason, on, world.today)


@step(suits=lambda family: family.status == "active")
def suspend(world, agreement, family):
    reason = world.random.choice(["review_overdue", "review_overdue", REASONS["suspended"]])
    _stop(world, agreement, family, "suspend", "suspended", reason)


@step()
def end(world, agreement, family):
    verb, status = world.random.choice([("terminate", "terminated"), ("expire", "expired")])
    _stop(world, agreement, family, verb, status, REASONS[status])


def _way_back(family):
    if family.status == "pending":
        return "activate"
    if family.reason == "review_overdue":
        return "reinstate_after_review" if family.is_reviewed else None
    if family.status == "suspended" or family.reason == "suspension_lapsed":
        return "reinstate"
    return None


@step(suits=_way_back)
def start(world, agreement, family):
    verb = _way_back(family) or world.random.choice(["reinstate", "reinstate_after_review"])
    by = world.random.choice(["supervisor", "regional", "regional"])
    on = world.some_day(family.statuses.since)
    allowed = verb == _way_back(family) and family.statuses.since <= on <= world.today
    allowed &= (by, verb) != ("supervisor", "reinstate")
    if world.attempt(by, f"agreement.{verb}", agreement, allowed=allowed, on=on):
        family.move("active", "", on, world.today)


@step(suits=lambda family: family.statuses.before)
def correct_status(world, agreement, family):
    calendar = family.statuses
    if not calendar.before:
        return
    others = [("active", ""), ("pending", ""), ("suspended", "review_overdue"), *REASONS.items()]
    status, reason = world.random.choice([calendar.now, calendar.now, world.random.choice(others)])
    on = world.some_day(max(family.start, calendar.since - days(20)))
    allowed = family.status != "pending" and family.start <= on <= world.today
    allowed &= ((status, reason), on) != (calendar.now, calendar.since)
    if status in ("pending", "declined"):
        allowed &= not any(was == "active" for day, (was, _) in calendar.before.items() if day < on)
    answers = {"status": status, "reason": reason, "on": on, "note": "A slip"}
    if world.attempt("regional", "agreement.correct_status", agreement, allowed=allowed, **answers):
        family.move(status, reason, on, world.today, correcting=True)


@step(suits=lambda family: family.amounts.before)
def correct_terms(world, agreement, family):
    if not family.amounts.before:
        return
    amount = world.some_amount()
    on = world.some_day(max(family.start, family.amounts.since - days(20)))
    allowed = family.status != "pending" and family.start <= on <= world.today
    answers = {"monthly_amount": amount, "on": on, "note": "A slip"}
    if world.attempt("regional", "agreement.correct_terms", agreement, allowed=allowed, **answers):
        family.amounts.correct(amount, on)


@step()
def change_caregiver(world, agreement, family):
    month = later(world.today.replace(day=1), -world.random.randrange(3))
    gone = [m for m, account in family.accounts.items() if account.at_bank or account.disbursed]
    allowed = family.status in UNENDED and month >= family.payees.since
    allowed &= all(each < month for each in gone)
    payee = f"N-{len(world.log)}"
    answers = lifecycle.new_caregiver(payee_id=payee, first_month=f"{month:%Y-%m}")
    code = "agreement.change_caregiver"
    if world.attempt("supervisor", code, agreement, allowed=allowed, **answers):
        family.payees.enter(payee, month)


@step(suits=lambda family: family.status in LIVE and family.programme == "relative-rate")
def record_per_diem(world, agreement, family):
    on = world.random.choice([None, *(world.today + days(n) for n in (-45, -9, 0, 12))])
    allowed = family.status in LIVE and family.programme == "relative-rate"
    allowed &= on != family.per_diem
    code = "agreement.record_per_diem"
    if world.attempt("supervisor", code, agreement, allowed=allowed, on=on or ""):
        family.per_diem = on
