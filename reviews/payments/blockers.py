"""What keeps a payment from being released.

`BLOCKERS` is the only statement of the rule. The tabs and counts (`CLEAR`, `BLOCKED`), the badge
(`STATUS`) and the refusal (`check_releasable`) are all derived from it.
"""

from collections.abc import Iterable
from datetime import date
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, TextChoices, Value, When
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.payer import queries as commands
from reviews.payments.codes import PAID_OUT, PaymentKind, PaymentState, QueueState
from reviews.payments.filters import in_short_list
from reviews.payments.models import Payment, QueuedMonth
from workbench.authority import models as authority
from workbench.authority.access import AccessContext
from workbench.authority.refusals import Conflict
from workbench.database.search import NameKey
from workbench.lazy import StrOrPromise
from workbench.tables.identifiers import IdentifierKey, IsFormula, IsPlaceholder


class BadId(TextChoices):
    """A payee id or reference that version 0.1.0 accepted, and that must not reach the bank.

    Forms and files refuse all of these, but stored values stay as they are. Each search starts
    from a partial index that is empty in most agencies.
    """

    PLACEHOLDER = "placeholder_payee", _("Payee ID is a placeholder")
    FORMULA_PAYEE = "formula_payee", _("Payee ID looks like a formula")
    FORMULA_REFERENCE = "formula_reference", _("Reference looks like a formula")
    REPEATED = "repeated_reference", _("Duplicate agreement")


EXPLANATIONS: dict[str, StrOrPromise] = {
    BadId.PLACEHOLDER: _(
        "Its payee ID is a placeholder, not a real ID. A supervisor can correct it on the "
        "caregiver's page."
    ),
    BadId.FORMULA_PAYEE: _(
        "A spreadsheet would run its payee ID as a formula, so the bank's file cannot hold it. A "
        "supervisor can correct it on the caregiver's page."
    ),
    BadId.FORMULA_REFERENCE: _(
        "A spreadsheet would run its reference as a formula, so the bank's file cannot hold it. "
        "A supervisor can replace the agreement with one that has another reference."
    ),
    BadId.REPEATED: _(
        "Another agreement for this child has the same reference, and pays this month. "
        "A supervisor can end this one."
    ),
}


def _bad_id_tests(state: PaymentState) -> dict[BadId, Q]:
    """Return the test for each kind of bad id, for payments that are due or released."""
    has_payee_id = ~Q(payee_id="")
    formulas = authority.Case.objects.filter(IsFormula("reference")).values("pk")
    return {
        BadId.PLACEHOLDER: Q(IsPlaceholder("payee_id")) & has_payee_id,
        BadId.FORMULA_PAYEE: Q(IsFormula("payee_id")) & has_payee_id,
        BadId.FORMULA_REFERENCE: in_short_list(formulas, "agreement"),
        BadId.REPEATED: Q(pk__in=_duplicates(state).values("pk")),
    }


def _duplicates(state: PaymentState) -> QuerySet[Payment]:
    """Return the payments in this state that pay a child again, under a respelled reference.

    Of such payments, the one to keep is the furthest along, or else the oldest agreement's.
    """
    cases = authority.Case.with_unclean_references().values("pk")
    monthly = Payment.objects.filter(
        in_short_list(cases, "agreement"), kind=PaymentKind.MONTHLY
    ).annotate(
        reference_key=IdentifierKey("agreement__case__reference"),
        child_key=NameKey("agreement__case__subject"),
    )
    further_along = [each for each in (PaymentState.RELEASED, *PAID_OUT) if each != state]
    kept_instead = monthly.filter(
        Q(state__in=further_along) | Q(state=state, agreement__lt=OuterRef("agreement")),
        month=OuterRef("month"),
        reference_key=OuterRef("reference_key"),
        child_key=OuterRef("child_key"),
    )
    return monthly.filter(Exists(kept_instead), state=state)


def kind_of_bad_id(state: PaymentState) -> Case:
    """Return an expression for the first `BadId` that a payment in this state has, or null."""
    return Case(
        *(When(test, then=Value(kind.value)) for kind, test in _bad_id_tests(state).items())
    )


def _any_due(conditions: Iterable[Q]) -> QuerySet[Payment, Any]:
    """Return the ids of the due payments that meet any condition. An OR would test every one."""
    first, *others = (Payment.objects.filter(DUE, each).values("pk") for each in conditions)
    return first.union(*others, all=True)


# The statuses of a due payment, besides those of `QueueState` and `BadId`.
NO_PAYEE, WITH_PAYER, COMMAND = "no_payee", "with_payer", "command"

DUE = Q(state=PaymentState.DUE)
# A payment that was handed to the payer stays due until it is fenced, but is shown as released.
ADMITTED = DUE & Q(pk__in=commands.unresolved().values("payment"))
ON_ITS_WAY = Q(state=PaymentState.RELEASED) | ADMITTED

_QUEUE_ROW = QueuedMonth.objects.filter(agreement=OuterRef("agreement"), month=OuterRef("month"))
_HAS_ADMISSION, _HAS_OLDER_COMMAND = commands.month_block_conditions("agreement")
AWAITS_RECALCULATION = Q(Exists(_QUEUE_ROW))
LACKS_PAYEE_ID = Q(payee_id="")

_BAD_IDS = _any_due(_bad_id_tests(PaymentState.DUE).values())

# Each condition that blocks a due payment, with the status that it gives. The first match is shown.
BLOCKERS = [
    (_HAS_ADMISSION, Value(COMMAND)),
    (_HAS_OLDER_COMMAND, Value(COMMAND)),
    (AWAITS_RECALCULATION, Subquery(_QUEUE_ROW.values("state"))),
    (in_short_list(_BAD_IDS), kind_of_bad_id(PaymentState.DUE)),
    (LACKS_PAYEE_ID, Value(NO_PAYEE)),
]

CLEAR = Q(DUE, *(~condition for condition, _status in BLOCKERS))
BLOCKED = Q(pk__in=_any_due(condition for condition, _status in BLOCKERS)) & ~ADMITTED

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
            gettext("Only a payment that is due can be released. This one is: %s.")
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
        raise Conflict(gettext("Payments are released once their month has ended."))


def explain(blocker: str) -> str:
    """Return the sentence that says why a payment with this status cannot be released."""
    if blocker == COMMAND:
        return gettext(
            "Another payment for this month may have been made, and has to be checked or finished "
            "first."
        )
    if blocker == NO_PAYEE:
        return gettext(
            "Its caregiver has no payee ID. A supervisor can give one on the caregiver's page."
        )
    if blocker in QueueState.values:
        return (
            gettext("Its month has to be recalculated first: %s.")
            % QueueState(blocker).label.lower()
        )
    return str(EXPLANATIONS[blocker])
