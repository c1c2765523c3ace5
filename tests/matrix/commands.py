from django.urls import reverse

from deliveries.payer.codes import AttemptOutcome
from tests.matrix import Try, action, page, without_form
from tests.support.cast import AUDITORS, EVERYONE, FINANCE, READERS, RELEASE
from tests.support.older import EVIDENCE
from tests.support.payer import blocked, caught

without_form("command.claim", "command.finish", "command.advance", "command.recover")

page("commands", open_to=EVERYONE)(lambda: blocked() and reverse("commands"))
page("admission", open_to=READERS)(lambda: blocked(fenced=True).get_absolute_url())

action("admission.retry", allowed=FINANCE)(lambda: Try(blocked()))
action("admission.settle", allowed=FINANCE)(lambda: Try(blocked(fenced=True)))
action("admission.close", allowed=FINANCE)(
    lambda: Try(blocked(), {"finding": "unpaid", "reason": "The payer released its hold."})
)
action("command.resume", allowed=FINANCE)(
    lambda: blocked(outcome=AttemptOutcome.DENIED, status=401) and Try()
)

page("pending_commands", open_to=EVERYONE)(lambda: blocked() and reverse("pending_commands"))
page("pending_command", open_to=RELEASE | AUDITORS)(
    lambda: reverse("pending_command", args=[blocked(fenced=True).pk])
)

RECOVERY = {"finding": "recovery", **EVIDENCE}
for code in ("pending.classify", "pending.recover", "pending.settle"):
    action(code, allowed=RELEASE, during_pause=True)(lambda: Try(caught(), RECOVERY))
action("pending.classify_many", allowed=RELEASE, during_pause=True)(
    lambda: caught() and Try(answers={"which": "unclassified", "count": 1, **RECOVERY})
)
