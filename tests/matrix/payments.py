from django.urls import reverse

from reviews.payments.models import Adjustment, Month
from tests.matrix import Try, action, page, without_form
from tests.support import cast, make, payments
from tests.support.cast import AUDITORS, EVERYONE, FINANCE, READERS
from workbench.demo.acting import act

without_form("payment.reconcile")


def after(set_up, name, *, of_the_month=False):
    return lambda: set_up() and reverse(name, args=[payments.month()] if of_the_month else [])


def batch():
    payments.calculated()
    return payments.released()


page("payments", open_to=EVERYONE)(after(payments.calculated, "payments"))
page("adjustments", open_to=EVERYONE)(after(payments.adjustment, "adjustments"))
page("batches", open_to=EVERYONE)(after(batch, "batches"))
page("payments_held_up", open_to=EVERYONE)(after(payments.with_old_months, "payments_held_up"))
for name, set_up in [
    ("payment_month", payments.calculated),
    ("payments_missing", make.agreement),
    ("payments_differing", payments.calculated),
]:
    page(name, open_to=EVERYONE)(after(set_up, name, of_the_month=True))
page("payment", open_to=READERS)(lambda: payments.payment().get_absolute_url())
page("adjustment", open_to=READERS)(lambda: payments.adjustment().get_absolute_url())
page("batch", open_to=FINANCE | AUDITORS)(lambda: batch().get_absolute_url())
page("batch_file", open_to=FINANCE | AUDITORS)(lambda: reverse("batch_file", args=[batch().pk]))

action("payment.release", allowed=FINANCE)(lambda: Try(payments.payment()))
action("batch.disburse", allowed=FINANCE)(lambda: Try(batch()))
action("batch.withdraw", allowed=FINANCE)(lambda: Try(batch(), {"reason": "Lost", "unpaid": "on"}))
action("adjustment.approve", allowed={"finance2"})(lambda: Try(payments.proposed()))
action("adjustment.turn_down", allowed=FINANCE)(lambda: Try(payments.proposed(), {"reason": "No"}))
action("payment.recalculate", allowed=FINANCE)(lambda: Try(payments.with_old_months()))
action("payment.recalculate_many", allowed=FINANCE)(lambda: Try(rows=(payments.with_old_months(),)))


@action("batch.release", allowed=FINANCE)
def release():
    payments.calculated(2)
    return Try(Month.of(payments.month()), {"count": "2", "total": "1,200.00"})


@action("payment.return", allowed=FINANCE)
def returned():
    payment = payments.payment()
    payments.disbursed()
    return Try(payment, {"reason": "The account is closed."})


@action("adjustment.propose", allowed=FINANCE)
def propose():
    return Try(payments.adjustment(), {"resolution": "top_up", "note": "Agreed."})


def receipt():
    return {"amount": "50.00", "received_on": make.today()}


action("adjustment.record_receipt", allowed=FINANCE)(lambda: Try(payments.recovery(), receipt()))
action("adjustment.stop_collecting", allowed=FINANCE)(
    lambda: Try(payments.recovery(), {"reason": "They have moved."})
)


@action("adjustment.confirm_recovery", allowed=FINANCE)
def confirm_recovery():
    recovery = payments.recovery()
    with make.past_the_guards():
        Adjustment.objects.update(is_unconfirmed=True)
    return Try(recovery, receipt())


@action("adjustment.cancel_receipt", allowed=FINANCE)
def cancel_receipt():
    recovery = payments.recovery()
    act(cast.person("finance"), "adjustment.record_receipt", recovery, **receipt())
    return Try(recovery, {"receipt": recovery.receipts.get().pk, "reason": "It bounced."})
