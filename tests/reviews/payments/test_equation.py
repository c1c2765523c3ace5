"""Random histories of one month, against a model that shares no code with the product.

due = paid - returned - collected + to pay - to collect + underpayment waived - overpayment forgiven
"""

import os
from collections import Counter
from random import Random

import pytest

from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment
from tests.support import cast, make, payments, seals
from workbench.demo.acting import act

SEEDS = [int(seed) for seed in os.environ.get("MODEL_SEEDS", "1").split()]
HISTORIES, STEPS = 4, 45


class Model:
    """One month in whole dollars. Each decision is a list of its kind, its id and what is left."""

    def __init__(self, due):
        self.due = due
        self.paid = self.returned = self.collected = 0
        self.decisions = []

    def left(self, kind):
        return sum(left for its_kind, _id, left in self.decisions if its_kind == kind)

    @property
    def short(self):
        return self.due - (self.paid - self.returned - self.collected)

    @property
    def undecided(self):
        return self.short - self.left("waived") + self.left("to collect") + self.left("forgiven")

    def lapse(self):
        """Take dollars off the newest decisions until none is larger than its cause."""
        for kinds, cause in ((["waived"], self.short), (["to collect", "forgiven"], -self.short)):
            for decision in reversed([each for each in self.decisions if each[0] in kinds]):
                while decision[2] and sum(map(self.left, kinds)) > cause:
                    decision[2] -= 1

    def add_to(self, pk, dollars):
        (decision,) = (each for each in self.decisions if each[1] == pk)
        decision[2] = max(decision[2] + dollars, 0)


class History:
    """Each step acts on the product and on the model. It returns False if it does not apply."""

    def __init__(self, random):
        self.random, self.model = random, Model(600)
        (self.agreement,) = payments.calculated()
        payments.disbursed()
        self.model.paid = 600

    def act(self, code, subject, **answers):
        act(cast.person("finance"), code, subject, **answers)

    def pick(self, rows):
        rows = list(rows.order_by("pk"))
        return rows and self.random.choice(rows)

    def amend(self):
        """The worker may see only the last of several changes."""
        for _change in range(self.random.choice([1, 1, 2])):
            self.model.due = self.random.choice(
                [each for each in (0, 450, 520, 600, 680, 750) if each != self.model.due]
            )
            payments.amend(self.agreement, self.model.due)
            self.model.lapse()
        jobs.catch_up()
        return True

    def pay_or_recover(self):
        if not (found := self.pick(self.agreement.adjustments.filter(stage="open"))):
            return False
        if self.model.undecided < 0:
            payments.resolved(found, "recovery")
            self.model.decisions.append(["to collect", found.pk, -self.model.undecided])
        else:
            payments.resolved(found, "reissue" if found.is_return else "top_up")
            assert payments.disbursed().total == self.model.undecided
            self.model.paid += self.model.undecided
        return True

    def write_off(self):
        if not (found := self.pick(self.agreement.adjustments.filter(stage="open"))):
            return False
        payments.resolved(found, "write_off")
        kind = "waived" if self.model.undecided > 0 else "forgiven"
        self.model.decisions.append([kind, found.pk, abs(self.model.undecided)])
        return True

    def bank_returns(self):
        if not (found := self.pick(self.agreement.payments.filter(state="disbursed"))):
            return False
        self.act("payment.return", found, reason="The account is closed.")
        self.model.returned += int(found.amount)
        return True

    def receive(self):
        found = self.pick(self.agreement.adjustments.filter(resolution="recovery"))
        if not found or not (most := int(found.size - found.collected)):
            return False
        dollars = self.random.choice([most, self.random.randint(1, most)])
        self.act("adjustment.record_receipt", found, amount=dollars, received_on=make.today())
        self.model.collected += dollars
        self.model.add_to(found.pk, -dollars)
        return True

    def check_bounces(self):
        if not (found := self.pick(self.agreement.adjustments.filter(collected__gt=0))):
            return False
        receipt = self.pick(found.live_receipts)
        self.act("adjustment.cancel_receipt", found, receipt=receipt.pk, reason="It bounced.")
        self.model.collected -= int(receipt.amount)
        self.model.add_to(found.pk, int(receipt.amount))
        return True

    def stop_collecting(self):
        if not (found := self.pick(self.agreement.adjustments.filter(status="to_collect"))):
            return False
        self.act("adjustment.stop_collecting", found, reason="They have moved.")
        self.model.add_to(found.pk, found.amount)
        return True

    def compare(self):
        model, its = self.model, {"agreement": self.agreement, "month": payments.month()}
        model.lapse()
        money = Counter()
        for payment in Payment.objects.filter(**its):
            money[payment.state] += payment.amount
        for each in Adjustment.objects.filter(**its):
            money["collected"] += sum(receipt.amount for receipt in each.receipts.all())
            if each.stage == "open":
                money["undecided"] += each.amount
            elif each.resolution == "recovery":
                money["to collect"] += each.remaining
            elif each.resolution == "write_off":
                money["waived" if each.amount > 0 else "forgiven"] += each.remaining
        assert money == Counter(
            {
                "disbursed": model.paid - model.returned,
                "returned": model.returned,
                "collected": model.collected,
                "undecided": model.undecided,
                **{kind: model.left(kind) for kind in ("to collect", "waived", "forgiven")},
            }
        )


WEIGHTS = {
    History.amend: 4,
    History.pay_or_recover: 5,
    History.write_off: 2,
    History.bank_returns: 1,
    History.receive: 3,
    History.check_bounces: 1,
    History.stop_collecting: 1,
}


@pytest.mark.usefixtures("agency")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_months_money_always_adds_up_to_what_is_due(seed):
    random, taken = Random(seed), set()

    for _history in range(HISTORIES):
        history = History(random)
        for step in random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
            if step(history):
                taken.add(step)
                history.compare()

    assert taken == set(WEIGHTS)
    assert seals.said() == []
