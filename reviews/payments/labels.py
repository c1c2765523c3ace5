from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from reviews.payments.codes import PaymentKind, Resolution
from reviews.payments.models import Batch
from workbench.authority.policy import Policy
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered


def batch_name(number: int | str, policy: Policy) -> str:
    return gettext("Batch %d") % int(number)


def fence_name(fence: str, policy: Policy) -> str:
    carrier, _colon, name = fence.partition(":")
    if carrier == "batch":
        return batch_name(name, policy)
    if carrier == "restore":
        return gettext("A check after a restore")
    return (
        gettext("A payment from the old system")
        if carrier == "older"
        else gettext("A payer transfer")
    )


NAMES = {"batch": numbered(Batch)}
# An agreement's own history would otherwise be mostly these, three times a month.
ROUTINE_EVENTS = {"payment.write", "payment.void", "payment.release", "payment.disburse"}
EVENTS = {
    "payment.open": _("Months queued to be calculated"),
    "payment.write": _("Payment calculated"),
    "payment.void": _("Payment voided"),
    "payment.disburse": _("Payment confirmed as paid"),
    "payment.withdraw": _("Payment not made, and due again"),
    "payment.fail": _("A month could not be calculated"),
    "adjustment.open": _("Adjustment opened"),
    "adjustment.supersede": _("Adjustment replaced"),
    "adjustment.lapse": _("Reduced, because the month's difference shrank"),
    "batch.download": _("File downloaded"),
}
FACTS = {
    "month": Fact(_("Month"), formats.month),
    "months": Fact(
        _("Months"), lambda months, policy: ", ".join(formats.month(m, policy) for m in months)
    ),
    "amount": Fact(_("Amount"), formats.money),
    "total": Fact(_("Total"), formats.money),
    "days": Fact(_("Days paid"), formats.number),
    "pays": Fact(_("Kind"), formats.choice(PaymentKind)),
    "payments": Fact(_("Payments"), formats.number),
    "queued": Fact(_("Queued"), formats.number),
    "resolution": Fact(_("Resolution"), formats.choice(Resolution)),
    "remaining": Fact(_("Remaining"), formats.money),
    "received": Fact(_("Amount repaid"), formats.money),
    "received_on": Fact(_("Date received"), formats.day),
    "receipt_reference": Fact(_("Check or deposit number")),
    "fence": Fact(pgettext_lazy("payment", "Part of"), fence_name),
}
