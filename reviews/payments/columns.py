"""The columns that the payment lists share."""

from dataclasses import replace

from django.utils.translation import gettext_lazy as _

from reviews.payments.blockers import COMMAND, NO_PAYEE, WITH_PAYER, BadId
from reviews.payments.codes import BatchState, PaymentKind, PaymentState, QueueState
from reviews.payments.models import Payment, QueuedMonth
from workbench.ui import formats
from workbench.ui.columns import Column

SEARCH_LABEL = _("Search by reference or name")
STATUS_LABELS = {
    **dict(PaymentState.choices),
    **dict(QueueState.choices),
    BatchState.WITHDRAWN.value: BatchState.WITHDRAWN.label,
    **dict(BadId.choices),
    NO_PAYEE: _("No payee ID"),
    WITH_PAYER: _("On its way to the payer"),
    COMMAND: _("Blocked: may be paid already"),
}
STATUS_TONES = {
    **Payment.TONES,
    **QueuedMonth.TONES,
    **dict.fromkeys(BadId.values, "bad"),
    NO_PAYEE: "bad",
    WITH_PAYER: "warn",
    COMMAND: "bad",
}


def of_case(path: str = "") -> list[Column]:
    return [
        Column(_("Reference"), f"{path}case__reference", sort="reference"),
        Column(_("Child or client"), f"{path}case__subject", style="extra"),
    ]


def office(path: str = "") -> Column:
    return Column(_("Office"), f"{path}case__office__label", style="extra")


AMOUNT = Column(_("Amount"), "amount", formats.money, sort="amount", style="number")
MONTH = Column(_("Month"), "month", formats.month, sort="month")
STATUS = Column(_("State"), "status", formats.choice(STATUS_LABELS), tones=STATUS_TONES)
PAYMENTS = [
    *of_case("agreement__"),
    Column(_("Payee"), "payee_name", style="extra"),
    Column(_("Payee ID"), "payee_id", style="extra"),
    Column(_("Kind"), "kind", formats.choice(PaymentKind), style="extra"),
    Column(_("Days"), "days", style="number extra"),
    AMOUNT,
    STATUS,
]
REASON = replace(
    STATUS,
    heading=_("Why"),
    lookup="why",
    show=formats.choice({**STATUS_LABELS, "unopened": _("Not calculated yet")}),
)
