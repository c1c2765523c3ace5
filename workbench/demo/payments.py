"""An earlier month disbursed, last month ready to release, and two adjustments to look at."""

from decimal import Decimal

from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments import jobs, queries
from reviews.payments.models import Batch, Month, Payment
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.clock import add_months
from workbench.authority.models import Person
from workbench.demo.acting import act

# A larger demo starts serving at once, and its worker calculates the months meanwhile.
MOST_AGREEMENTS = 2000


def seed() -> None:
    if Agreement.objects.count() > MOST_AGREEMENTS:
        return
    finance, supervisor = (Person.objects.get(username=name) for name in ("finance", "supervisor"))
    access = AccessContext.of(Actor.of(finance))
    month = add_months(access.today.replace(day=1), -2)
    jobs.catch_up()

    count, total = queries.sum_of(queries.next_batch(access, month))
    act(finance, "batch.release", Month.of(month), count=count, total=total)
    act(finance, "batch.disburse", Batch.objects.latest("pk"), reference="Transfer 4471")

    returned, underpaid = Payment.objects.filter(
        month=month,
        agreement__case__office__code="ALDER",
        agreement__case__restricted=False,
        agreement__status=Status.ACTIVE,
        agreement__terms_since__lt=month,
        state="disbursed",
    ).order_by("-pk")[:2]
    act(finance, "payment.return", returned, reason="The bank says that the account is closed.")
    act(
        supervisor,
        "agreement.amend",
        underpaid.agreement,
        monthly_amount=underpaid.agreement.monthly_amount + Decimal("85.00"),
        on=month.replace(day=15),
        note="The higher rate of care was agreed late, and is backdated.",
    )
    jobs.catch_up()
