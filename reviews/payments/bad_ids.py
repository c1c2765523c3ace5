"""Payee ids and references that version 0.1.0 accepted, and that must not reach the bank.

Forms and files refuse all of these, but stored values stay as they are. Each search starts from a
partial index that is empty in most agencies.
"""

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from reviews.payments.codes import PAID_OUT, PaymentKind, PaymentState
from reviews.payments.filters import in_short_list
from reviews.payments.models import Payment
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


def _conditions(state: PaymentState) -> dict[BadId, Q]:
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
    return Case(*(When(test, then=Value(kind.value)) for kind, test in _conditions(state).items()))


def is_due_with_bad_id() -> Q:
    """Match the due payments that have any bad id."""
    first, *others = (
        Payment.objects.filter(test, state=PaymentState.DUE).values("pk")
        for test in _conditions(PaymentState.DUE).values()
    )
    return in_short_list(first.union(*others, all=True))
