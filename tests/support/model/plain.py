"""What should be true of an agreement, kept day by day. It imports nothing from the product."""

from calendar import monthrange
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

LIVE = ("active", "suspended")
CYCLES = {"guardianship": {"renewal": 12, "paper": 6}, "relative-rate": {"renewal": 12}}
HORIZON = date(2040, 1, 1)


def days(count):
    return timedelta(days=count)


def later(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


class Calendar:
    """A value for each day. A correction rubs out the last entry and makes another."""

    def __init__(self, value, since):
        self.days = {}
        self.enter(value, since)

    def enter(self, value, since):
        self.before, self.now, self.since = self.days, value, since
        self.days = self.days | {since + days(n): value for n in range((HORIZON - since).days)}

    def correct(self, value, since):
        self.days = self.before
        self.enter(value, since)


@dataclass
class Slot:
    due: date
    moved: tuple = ()  # Each earlier due date, and the day until which it stood.
    findings: dict | None = None  # While they await approval.
    touched: date = date.min  # When findings were last submitted, returned or withdrawn.

    def was_late(self, day):
        return self.due < day or any(due < day <= until for due, until in self.moved)

    def history(self, until):
        return (*self.moved, (self.due, until))


@dataclass
class Account:
    """One month's money, as the bank and finance have seen it."""

    at_bank: list = field(default_factory=list)
    disbursed: list = field(default_factory=list)
    returned: list = field(default_factory=list)
    # What was written off or is to be recovered. Nobody in this model ever repays anything.
    decided: Decimal = Decimal(0)

    def owed(self, due):
        return due - sum(self.disbursed)

    def lapse(self, gap):
        self.decided = sorted([Decimal(0), self.decided, gap])[1]


class Family:
    def __init__(self, *, programme, status, start, amount, payee, dues, payable_from):
        self.programme, self.start, self.payable_from = programme, start, payable_from
        self.statuses = Calendar((status, ""), start)
        self.amounts = Calendar(amount, start)
        self.payees = Calendar(payee, start.replace(day=1))
        self.per_diem = None
        self.is_reviewed = False
        self.slots, self.closed, self.first_due, self.completed = {}, {}, {}, {}
        self.unfinished = {}  # The reviews that its last ending closed.
        self.accounts = defaultdict(Account)
        self.open(dues)

    @property
    def status(self):
        return self.statuses.now[0]

    @property
    def reason(self):
        return self.statuses.now[1]

    def due(self, month):
        length, total = monthrange(month.year, month.month)[1], Fraction(0)
        for day in (month + days(n) for n in range(length)):
            is_active = self.statuses.days.get(day) == ("active", "")
            if is_active and self.payable_from <= day < (self.per_diem or HORIZON):
                total += Fraction(self.amounts.days[day]) / length
        return Decimal(int(total * 100 + Fraction(1, 2))) / 100

    def cycle(self, day):
        return {kind: later(day, months) for kind, months in CYCLES[self.programme].items()}

    def open(self, dues, today=date.min):
        dues = {kind: max(due, today) for kind, due in dues.items()}
        self.slots |= {kind: Slot(due) for kind, due in dues.items()}
        self.first_due = dues | self.first_due

    def move(self, status, reason, on, today, *, correcting=False):
        was = self.status
        (self.statuses.correct if correcting else self.statuses.enter)((status, reason), on)
        if was in LIVE and status not in LIVE:
            self.closed = {kind: slot.history(today) for kind, slot in self.slots.items()}
            self.unfinished, self.slots = self.slots, {}
        elif was not in LIVE and status in LIVE:
            reopened = {kind: moved[-1][0] for kind, moved in self.closed.items()}
            self.open(reopened if reopened and was != "pending" else self.cycle(on), today)
            for kind, slot in self.slots.items():
                slot.moved = self.closed.get(kind, ())
                if left := self.unfinished.get(kind):
                    slot.findings, slot.touched = left.findings, left.touched
        self.is_reviewed = correcting and self.has_caught_up()

    def has_caught_up(self):
        late = (slot.was_late(self.statuses.since) for slot in self.slots.values())
        return self.reason == "review_overdue" and not any(late)

    def last_completion(self, kind):
        return max(
            (self.completed[k] for k in (kind, "renewal") if k in self.completed), default=None
        )

    def window_ends(self, kind):
        last = self.last_completion(kind)
        return (self.cycle(last)[kind] if last else self.first_due[kind]) + days(30)

    def accepts(self, kind, findings, today):
        on, outcome = findings["completed_on"], findings["outcome"]
        if not (self.last_completion(kind) or self.start) <= on <= today:
            return False
        if outcome == "continued_with_changes":
            is_new = findings["monthly_amount"] != self.amounts.now
            return kind == "renewal" and is_new and on >= self.amounts.since
        return outcome == "continued" or on >= self.statuses.since

    def complete(self, kind, findings, today):
        on, outcome = findings["completed_on"], findings["outcome"]
        if outcome == "terminated":
            done = self.slots[kind]
            self.move(outcome, findings["reason"], on, today)
            self.closed[kind] = done.history(on)
            del self.unfinished[kind]
            return
        self.completed[kind], following = on, self.cycle(on)
        del self.slots[kind]
        if kind == "renewal":
            self.open(following, today)
        elif self.slots["renewal"].due > later(following["paper"], 3):
            self.open({"paper": following["paper"]}, today)
        if outcome == "suspended":
            self.move(outcome, findings["reason"], on, today)
            return
        if outcome == "continued_with_changes":
            self.amounts.enter(findings["monthly_amount"], on)
        self.is_reviewed |= self.has_caught_up()

    def swept(self, today):
        """Its leg and what that makes of it, in a sweep that includes the unwarned."""
        if self.status in LIVE and (self.per_diem or HORIZON) <= today:
            return "handoff", "terminated", "per_diem_begins"
        slots = self.slots.values()
        if self.is_reviewed or any(s.findings or (today - s.touched).days <= 14 for s in slots):
            return None
        if self.status == "active" and any((today - slot.due).days > 30 for slot in slots):
            return "suspend", "suspended", "review_overdue"
        if self.status == "suspended" and later(self.statuses.since, 3) <= today:
            return "terminate", "terminated", "suspension_lapsed"
        return None
