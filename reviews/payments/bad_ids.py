"""Payments that cannot be released because of a payee id or reference that 0.1.0 let in.

Forms and files now refuse all of these, but what is stored stays as it is. Each list starts from
a partial index that is empty in most agencies.
"""

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from reviews.payments.codes import PaymentKind, PaymentState
from reviews.payments.filters import among
from reviews.payments.models import Payment
from reviews.payments.models.payments import UNUSABLE_PAYEE
from workbench.authority import models as authority
from workbench.database.search import NameKey
from workbench.lazy import StrOrPromise
from workbench.tables.identifiers import IdentifierKey, IsFormula, IsPlaceholder


class BadId(TextChoices):
    PLACEHOLDER = "placeholder_payee", _("Payee id is a placeholder")
    FORMULA_PAYEE = "formula_payee", _("Payee id looks like a formula")
    FORMULA_REFERENCE = "formula_reference", _("Reference looks like a formula")
    REPEATED = "repeated_reference", _("Duplicate agreement")


EXPLANATIONS: dict[str, StrOrPromise] = {
    BadId.PLACEHOLDER: _(
        "Its payee id is a placeholder, which is no id. "
        "A supervisor can correct it on the caregiver's page."
    ),
    BadId.FORMULA_PAYEE: _(
        "A spreadsheet would run its payee id as a formula, so the bank's file cannot hold it. "
        "A supervisor can correct it on the caregiver's page."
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


def _repeats(state: PaymentState, *further: PaymentState) -> QuerySet[Payment]:
    """Return this state's payments that repeat another's, under another spelling of its reference.

    The one that is paid is one in a further state, or else that of the oldest agreement.
    """
    cases = authority.Case.with_unclean_references().values("pk")
    monthly = Payment.objects.filter(among(cases, "agreement"), kind=PaymentKind.MONTHLY).annotate(
        reference_key=IdentifierKey("agreement__case__reference"),
        child_key=NameKey("agreement__case__subject"),
    )
    before = monthly.filter(
        Q(state__in=[*further, PaymentState.DISBURSED, PaymentState.RETURNED])
        | Q(state=state, agreement__lt=OuterRef("agreement")),
        month=OuterRef("month"),
        reference_key=OuterRef("reference_key"),
        child_key=OuterRef("child_key"),
    )
    return monthly.filter(Exists(before), state=state)


_FORMULAS = authority.Case.objects.filter(IsFormula("reference")).values("pk")
_UNUSABLE_PAYEE = Payment.objects.filter(among(Payment.objects.filter(UNUSABLE_PAYEE).values("pk")))
PAYMENTS = {
    BadId.PLACEHOLDER: _UNUSABLE_PAYEE.filter(IsPlaceholder("payee_id")).values("pk"),
    BadId.FORMULA_PAYEE: _UNUSABLE_PAYEE.values("pk"),
    BadId.FORMULA_REFERENCE: Payment.objects.filter(
        among(_FORMULAS, "agreement"), state=PaymentState.DUE
    ).values("pk"),
    BadId.REPEATED: _repeats(PaymentState.DUE, PaymentState.RELEASED).values("pk"),
}
# The second list holds the first, so these have each payment that any of them has.
LISTS = list(PAYMENTS.values())[1:]
ALL = LISTS[0].union(*LISTS[1:], all=True)
BAD_ID = Case(
    *(When(pk__in=payments, then=Value(why.value)) for why, payments in PAYMENTS.items()),
    default=None,
)
# The same for payments that are already in a batch, which the partial indexes leave out.
BAD_ID_IN_A_BATCH = Case(
    When(IsPlaceholder("payee_id"), then=Value(BadId.PLACEHOLDER.value)),
    When(IsFormula("payee_id"), then=Value(BadId.FORMULA_PAYEE.value)),
    When(agreement__in=_FORMULAS, then=Value(BadId.FORMULA_REFERENCE.value)),
    When(pk__in=_repeats(PaymentState.RELEASED).values("pk"), then=Value(BadId.REPEATED.value)),
)


def explain(payment: Payment) -> str:
    """Return why a bad id blocks this payment, if one does. `fence.journalled` saves the query."""
    if hasattr(payment, "bad_id"):
        why = payment.bad_id
    else:
        why = Payment.objects.values_list(BAD_ID, flat=True).get(pk=payment.pk)
    return str(EXPLANATIONS[why]) if why else ""
