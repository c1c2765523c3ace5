from uuid import uuid4

from django.urls import reverse

from deliveries.attention.models import AnnotatedDelivery
from tests.matrix import Try, action, page, without_form
from tests.support import holds, make, payments
from tests.support.cast import ADMINISTRATORS, AUDITORS, EVERYONE, FINANCE, RELEASE, SUPERVISORS
from tests.support.restores import VOUCHED, paid, reopen, restored, table

without_form("cutover.restore", "payment.count", "account.allow")

EVIDENCE = {"evidence": "The bank's statement."}


def with_a_payment():
    payment = payments.payment()
    return payment, restored()


def over():
    _payment, restore = with_a_payment()
    reopen(restore)
    return restore


page("restore", open_to=EVERYONE)(lambda: over().get_absolute_url())
page("restore_payments", open_to=FINANCE | AUDITORS)(
    lambda: reverse("restore_payments", args=[over().pk])
)
action("restore.confirm_access", allowed=ADMINISTRATORS | RELEASE, during_pause=True)(
    lambda: Try(restored(), VOUCHED)
)
action("restore.confirm_payments", allowed=FINANCE, during_pause=True)(
    lambda: Try(with_a_payment()[1], VOUCHED)
)
action("restore.paid", allowed=FINANCE, during_pause=True)(
    lambda: Try(with_a_payment()[0], EVIDENCE)
)
action("restore.paid_many", allowed=FINANCE, during_pause=True)(
    lambda: Try(None, EVIDENCE, with_a_payment()[:1])
)


@action("restore.list_paid", allowed=FINANCE, during_pause=True)
def list_paid():
    payment, restore = with_a_payment()
    return Try(restore, {"file": table(paid(payment.agreement, payment.month)), "total": "600"})


@action("restore.confirm_served", allowed=FINANCE, during_pause=True)
def confirm_served():
    holds.creator()
    return Try(restored(), VOUCHED)


@action("restore.list_served", allowed=FINANCE, during_pause=True)
def list_served():
    holds.creator()
    row = {"id": str(uuid4()), "client": "creator", **holds.BODY, "state": "released"}
    return Try(restored(), {"file": table(row)})


def repeat():
    reopen(restored())
    return AnnotatedDelivery.objects.get(pk=make.notice().pk)


@page("repeats", open_to=EVERYONE)
def repeats():
    repeat()
    return reverse("repeats")


for choice in ("send", "already_told"):
    action(f"repeat.{choice}", allowed=SUPERVISORS)(lambda: Try(repeat()))
    action(f"repeats.{choice}", allowed=SUPERVISORS)(lambda: Try(None, {}, [repeat()]))
action("restore.caught_up", allowed={"state.lead"})(lambda: Try(over()))


@action("deliveries.find", allowed=SUPERVISORS)
def find_many():
    waiting = make.notice()
    reopen(restored())
    return Try(None, {"arrived": "yes", **EVIDENCE}, [AnnotatedDelivery.objects.get(pk=waiting.pk)])
