"""Payment months for tests. They run the real jobs in the test's own process."""

from datetime import timedelta

from django.db.models.functions import Now

from reviews.payments import jobs, queries
from reviews.payments.models import Adjustment, Batch, Month, Payment, QueuedMonth
from tests.support import cast, make
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.clock import add_months
from workbench.demo.acting import act


def month(offset=-1):
    return add_months(make.today().replace(day=1), offset)


def calculated(many=1, *, since=-1, **columns):
    agreements = make.agreements(many, payable_from=month(since), **columns)
    jobs.catch_up()
    return agreements


def payment(of=None, offset=-1, kind="monthly"):
    live = Payment.objects.exclude(state="void")
    return live.get(agreement=of or calculated()[0], month=month(offset), kind=kind)


def figures(offset=-1, by="finance"):
    """The count and total that the release form shows."""
    access = AccessContext.of(Actor.of(cast.person(by)))
    sums = queries.sum_of(queries.next_batch(access, month(offset)))
    return {"count": sums.payments, "total": sums.total}


def released(offset=-1, by="finance"):
    act(cast.person(by), "batch.release", Month.of(month(offset)), **figures(offset, by))
    return Batch.objects.latest("pk")


def disbursed(offset=-1):
    batch = released(offset)
    act(cast.person("finance"), "batch.disburse", batch)
    jobs.catch_up()
    return batch


def amend(agreement, amount, on=None):
    lead = cast.person("state.lead")
    answers = {"monthly_amount": amount, "on": on or month(), "confirm_amount": "on"}
    act(lead, "agreement.amend", agreement, **answers)


def adjustment(amount="650.00"):
    """Last month paid 600.00, and then its terms were changed to this."""
    (agreement,) = calculated()
    disbursed()
    amend(agreement, amount)
    jobs.catch_up()
    return Adjustment.objects.get(agreement=agreement)


def proposed(of=None, resolution="top_up"):
    found = of or adjustment()
    act(cast.person("finance"), "adjustment.propose", found, resolution=resolution, note="Agreed.")
    return Adjustment.objects.get(pk=found.pk)


def resolved(of, resolution):
    act(cast.person("finance2"), "adjustment.approve", proposed(of, resolution))


def recovery(amount="450.00"):
    """Last month paid 600.00, its terms were cut to this, and a recovery was approved."""
    found = adjustment(amount)
    resolved(found, "recovery")
    return Adjustment.objects.get(pk=found.pk)


def with_old_months():
    """Its terms were changed from 14 months ago, two further than a change reaches by itself."""
    (agreement,) = calculated(since=-14)
    amend(agreement, "700.00", month(-14))
    jobs.catch_up()
    return agreement


def lapse_leases():
    with make.past_the_guards():
        leased = QueuedMonth.objects.exclude(lease_ends_at=None)
        leased.update(lease_ends_at=Now() - timedelta(hours=1))
