"""What keeps a payment from being released.

`BLOCKERS` is the only statement of the rule. The tabs and counts (`CLEAR`, `BLOCKED`), the badge
(`STATUS`) and the refusal (`check_releasable`) are all derived from it.
"""

from datetime import date

from django.db.models import Case, Exists, OuterRef, Q, Subquery, Value, When
from django.utils.translation import gettext as _

from deliveries.payer import queries as commands
from reviews.payments import bad_ids
from reviews.payments.codes import PaymentState, QueueState
from reviews.payments.models import Payment, QueuedMonth
from workbench.authority.access import AccessContext
from workbench.authority.refusals import Conflict

# The statuses of a due payment, besides those of `QueueState` and `BadId`.
NO_PAYEE, WITH_PAYER, COMMAND = "no_payee", "with_payer", "command"

DUE = Q(state=PaymentState.DUE)
# A payment that was handed to the payer stays due until it is fenced, but is shown as released.
ADMITTED = DUE & Q(pk__in=commands.unresolved().values("payment"))
ON_ITS_WAY = Q(state=PaymentState.RELEASED) | ADMITTED

_QUEUE_ROW = QueuedMonth.objects.filter(agreement=OuterRef("agreement"), month=OuterRef("month"))
_HAS_ADMISSION, _HAS_OLDER_COMMAND = commands.month_block_conditions("agreement")
IS_QUEUED = Q(Exists(_QUEUE_ROW))
LACKS_PAYEE_ID = Q(payee_id="")

# Each condition that blocks a due payment, with the status that it gives. The first match is shown.
BLOCKERS = [
    (_HAS_ADMISSION, Value(COMMAND)),
    (_HAS_OLDER_COMMAND, Value(COMMAND)),
    (IS_QUEUED, Subquery(_QUEUE_ROW.values("state"))),
    (bad_ids.is_due_with_bad_id(), bad_ids.kind_of_bad_id(PaymentState.DUE)),
    (LACKS_PAYEE_ID, Value(NO_PAYEE)),
]

CLEAR = Q(DUE, *(~condition for condition, _status in BLOCKERS))
# In a union each part starts from a short list, whereas an OR would test every due payment.
_FIRST, *_OTHERS = (Payment.objects.filter(DUE, each).values("pk") for each, _status in BLOCKERS)
BLOCKED = Q(pk__in=_FIRST.union(*_OTHERS, all=True)) & ~ADMITTED

_WHENS = [When(condition, then=status) for condition, status in BLOCKERS]
# A payment's state or, if it is due, what it is waiting for.
STATUS = Case(
    When(~DUE, then="state"), When(ADMITTED, then=Value(WITH_PAYER)), *_WHENS, default="state"
)
BLOCKER = Case(*_WHENS)
# For checking an admitted payment again, when the month's admission is its own.
BLOCKER_ONCE_ADMITTED = Case(*_WHENS[1:])


def has_ended(month: date, access: AccessContext) -> bool:
    return month < current_month(access)


def in_ended_month(access: AccessContext) -> Q:
    return Q(month__lt=current_month(access))


def current_month(access: AccessContext) -> date:
    """Return the first month that has not ended, and so cannot be paid yet."""
    return access.today.replace(day=1)


def check_releasable(payment: Payment, access: AccessContext) -> None:
    """Raise a refusal unless the payment may be released. Annotating `blocker` saves a query."""
    if payment.state != PaymentState.DUE:
        raise Conflict(
            _("Only a payment that is due can be released. This one is: %s.")
            % payment.get_state_display().lower()
        )
    check_month_ended(payment.month, access)
    if hasattr(payment, "blocker"):
        blocker = payment.blocker
    else:
        blocker = Payment.objects.values_list(BLOCKER, flat=True).get(pk=payment.pk)
    if blocker:
        raise Conflict(explain(blocker))


def check_month_ended(month: date, access: AccessContext) -> None:
    if not has_ended(month, access):
        raise Conflict(_("Payments are released once their month has ended."))


def explain(blocker: str) -> str:
    """Return the sentence that says why a payment with this status cannot be released."""
    if blocker == COMMAND:
        return _("A command for this month is unresolved, so no second one can be sent.")
    if blocker == NO_PAYEE:
        return _(
            "Its caregiver has no payee id. A supervisor can give one on the caregiver's page."
        )
    if blocker in QueueState.values:
        return _("Its month has to be recalculated first: %s.") % QueueState(blocker).label.lower()
    return str(bad_ids.EXPLANATIONS[blocker])
