"""The product and the model side by side, and the comparisons between them."""

from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal
from random import Random

from reviews.agreements.models import Agreement, Review
from reviews.payments.models import Adjustment, Payment, QueuedMonth
from tests.support import cast, make
from tests.support.model.plain import LIVE, Family, days, later
from tests.support.sweep import local
from workbench.authority.refusals import Refusal
from workbench.demo.acting import act


class World:
    def __init__(self, seed, time_machine):
        self.random, self.time_machine = Random(seed), time_machine
        self.families = {}  # By their agreement.
        self.batches = {}  # Those at the bank, with their payments.
        self.reached = Counter()
        self.log = []
        self.go_to(date(2031, 11, 29))

    def go_to(self, day):
        self.today = day
        self.time_machine.move_to(local(day, self.random.choice([0, 12, 23]), 5))

    def some_day(self, earliest):
        """Often on a boundary, and now and then just over one."""
        recent = max(earliest, self.today - days(self.random.randrange(70)))
        edges = [earliest - days(1), earliest, earliest, self.today, self.today + days(1)]
        return self.random.choice([*edges, *[recent] * 6])

    def some_amount(self):
        return Decimal(self.random.randrange(30_000, 90_000)) / 100

    def admit(self):
        status = self.random.choice(["active", "active", "pending"])
        programme = self.random.choice(["guardianship", "guardianship", "relative-rate"])
        start = self.today - days(self.random.randrange(90, 200))
        kinds = ["renewal", "paper"] if programme == "guardianship" else ["renewal"]
        dues = {kind: self.today + days(self.random.randrange(-50, 60)) for kind in kinds}
        dues = dues if status == "active" else {}
        amount, first = self.some_amount(), later(self.today.replace(day=1), -2)
        agreement = make.agreement(
            programme=programme,
            status=status,
            start_date=start,
            monthly_amount=amount,
            payable_from=first,
            **{f"{kind}_due": dues.get(kind) for kind in ("renewal", "paper")},
        )
        self.families[agreement] = Family(
            programme=programme,
            status=status,
            start=start,
            amount=amount,
            payee=agreement.caregiver.payee_id,
            dues=dues,
            payable_from=first,
        )

    def attempt(self, by, code, subject, *, allowed, **answers):
        """The product must take the action if, and only if, the model allows it."""
        self.log.append(f"{self.today} {by}: {code} on {subject} with {answers}")
        try:
            act(cast.person(by), code, subject, **answers)
        except Refusal:
            if allowed:
                raise
            self.reached["a refusal"] += 1
            return False
        assert allowed, "It should have been refused."
        self.reached[code] += 1
        return True

    def let_decisions_lapse(self):
        for agreement, family in self.families.items():
            for month, account in family.accounts.items():
                if account.decided:
                    coming = agreement.payments.filter(month=month, state="due")
                    gone = sum(account.at_bank) + sum(each.amount for each in coming)
                    account.lapse(account.owed(family.due(month)) - gone)

    def compare_agreements(self):
        slots = defaultdict(list)
        for review in Review.objects.filter(state="open").order_by("kind"):
            slots[review.agreement_id].append((review.kind, review.due_on, review.awaits_approval))
        for row in Agreement.objects.select_related("case"):
            family, found = self.families[row], slots[row.pk]
            kinds = [kind for kind, _due, _awaits in found]
            assert len(kinds) == len(set(kinds)), f"{row} has two open slots of a kind."
            assert ("renewal" in kinds) == (row.status in LIVE), f"{row} is {row.status}: {kinds}"
            expected = sorted((k, s.due, bool(s.findings)) for k, s in family.slots.items())
            assert found == expected, f"{row} has {found}, not {expected}."
            for actual, wanted in [
                ((row.status, row.status_reason), family.statuses.now),
                (row.status_since, family.statuses.since),
                (row.is_reviewed, family.is_reviewed),
                (row.monthly_amount, family.amounts.now),
                (row.terms_since, family.amounts.since),
            ]:
                assert actual == wanted, f"{row} has {actual}, not {wanted}."
        assert not Review.objects.filter(kind="paper", terms__isnull=False).exists()

    def compare_months(self):
        """Only once the monthly job and the drain have caught up."""
        payments, unresolved = defaultdict(list), defaultdict(list)
        for payment in Payment.objects.all():
            payments[(*payment.month_key, payment.state)].append(payment)
        for adjustment in Adjustment.objects.filter(stage__in=["open", "proposed"]):
            unresolved[adjustment.month_key].append(adjustment.amount)
        queued = {(row.agreement_id, row.month): row.state for row in QueuedMonth.objects.all()}
        for agreement, family in self.families.items():
            month = later(family.payable_from, -1)
            while month <= self.today:
                pair, account = (agreement.pk, month), family.accounts[month]
                where = f"{agreement} in {month:%Y-%m}"
                for state, amounts in [
                    ("released", account.at_bank),
                    ("disbursed", account.disbursed),
                    ("returned", account.returned),
                ]:
                    found = [each.amount for each in payments[(*pair, state)]]
                    assert sorted(found) == sorted(amounts), f"{where}: {found} is {state}."
                if queued.get(pair) == "fenced":
                    assert account.at_bank, f"{where} waits for nothing."
                    self.reached["a change behind a fence"] += 1
                elif pair in queued:
                    assert queued[pair] == "old", f"{where} is {queued[pair]}."
                    assert later(month, 12) < self.today.replace(day=1), f"{where} is not old."
                else:
                    _balance(where, family, month, payments[(*pair, "due")], unresolved[pair])
                month = later(month, 1)


def _balance(where, family, month, to_release, unresolved):
    account, due = family.accounts[month], family.due(month)
    owed = account.owed(due) - sum(account.at_bank)
    coming = sum(payment.amount for payment in to_release)
    if account.disbursed or account.returned:
        assert not coming or coming <= owed, f"{where}: {coming} would overpay {owed}."
        gap = owed - coming - account.decided
        assert unresolved == [gap] * bool(gap), f"{where}: {unresolved} for a gap of {gap}."
    else:
        assert (coming, unresolved) == (owed, []), f"{where}: {coming} for {owed} due."
    for payment in to_release:
        assert payment.payee_id == family.payees.days[month], f"{where} has the wrong payee."
