from django.conf import settings
from django.urls import reverse

from tests.matrix import Try, action, page, without_form
from tests.support import make, older, payer, payments
from tests.support.cast import EVERYONE, FINANCE, READERS, RELEASE

without_form("import.commands", "older.apply")


def paid():
    return older.imported(receipt=older.receipt())


def unclear():
    return older.imported(receipt=older.receipt(state="sent"))


def with_a_payer():
    settings.PAYER = payer.setting("https://payer.invalid")  # No worker runs, so nothing is sent.
    return older.imported()


def by_release(code, allowed=RELEASE):
    return action(code, allowed=allowed, during_pause=True)


page("older_commands", open_to=EVERYONE)(lambda: paid() and reverse("older_commands"))
page("older_command", open_to=READERS | RELEASE)(lambda: paid().get_absolute_url())

by_release("older.success")(lambda: Try(paid(), older.EVIDENCE))
by_release("older.success_many")(lambda: Try(answers=older.EVIDENCE, rows=(paid(),)))
by_release("older.quarantine")(lambda: Try(older.imported(), older.EVIDENCE))
by_release("older.not_done")(lambda: Try(older.imported(), older.EVIDENCE))
by_release("older.approve", {"release2"})(lambda: Try(older.proposed(older.imported())))
by_release("older.agree", RELEASE | {"finance2"})(lambda: Try(older.read(unclear())))
by_release("older.read_receipt", FINANCE)(
    lambda: Try(unclear(), {"meaning": "not_paid", **older.EVIDENCE})
)


@by_release("older.link", FINANCE)
def link():
    answers = {"agreement": str(make.agreement()), "month": f"{payments.month():%Y-%m}"}
    return Try(older.imported("NOBODY-1"), answers | older.EVIDENCE)


@by_release("older.recovery")
def recovery():
    command = with_a_payer()
    return Try(command, older.confirmation(command))


@by_release("older.send_again")
def send_again():
    command = older.reconciled(with_a_payer())
    return Try(command, {"key": command.idempotency_key})
