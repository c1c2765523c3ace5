"""What stopped or held up one month's payment. The page and its export both show this."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from django.utils.translation import gettext, ngettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import AnnotatedDelivery
from deliveries.payer.queries import blocked_months
from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments.blockers import EXPLANATIONS, LACKS_PAYEE_ID, WITH_PAYER, has_ended
from reviews.payments.calculation import balances
from reviews.payments.calculation.proration import in_force, last_day_of
from reviews.payments.codes import PaymentState, QueueState
from reviews.payments.columns import STATUS_LABELS
from reviews.payments.queries import with_status
from workbench.audit.stops import Stop, informed_by
from workbench.authority.access import AccessContext
from workbench.authority.policy import Policy
from workbench.journal.models import Entry
from workbench.ui import formats
from workbench.ui.downloads import Sheet
from workbench.ui.history.entries import DAMAGED, describe

# A row of the export, by the keys of `COLUMNS`.
ExportLine = dict[str, object]
COLUMNS = {
    "reference": _("Reference"),
    "what": _("What"),
    "reason": _("Reason"),
    "from": pgettext_lazy("period", "From"),
    "to": pgettext_lazy("period", "To"),
    "entry": _("Entry"),
    "when": _("When"),
    "who": _("Who"),
    "why": _("Why"),
    "told": _("Was the family told?"),
    "notice": _("Notice"),
    "channel": _("Channel"),
    "address": _("Address"),
    "outcome": _("Outcome"),
    "reply": _("Reply"),
    "text": _("Text"),
    "recipient": _("Recipient"),
    "outcome_at": _("Outcome as of"),
    "decision": _("Decision"),
    "role": _("Role"),
    "review": _("Review"),
    "findings": _("Findings"),
    "run": _("Run"),
    "amount": _("Amount"),
    "remark": _("Note"),
}


class MonthExplanation:
    def __init__(
        self,
        agreement: Agreement,
        month: date,
        stops: list[Stop],
        entries: list[Entry],
        access: AccessContext,
    ) -> None:
        self.agreement, self.month, self.policy = agreement, month, access.policy
        self.all_stops = stops
        self.stops = [stop for stop in stops if stop.overlaps(month)]
        sentence = _(
            "No decision stopped the payment for %(month)s, so the family was not owed a notice."
        )
        self.no_stop = sentence % {"month": formats.month(month, self.policy)}
        is_payable = month >= agreement.payable_from
        self.due = balances.read_one((agreement.pk, month), self.policy).due if is_payable else None
        in_month = with_status(agreement.payments.filter(month=month))
        self.payments = list(in_month.annotate(lacks_payee_id=LACKS_PAYEE_ID).order_by("-pk"))
        self.holdups = list(_holdups(agreement, month, self.payments, access))
        self.adjustments = list(agreement.adjustments.filter(month=month).order_by("-pk"))
        self.damaged = [entry for entry in entries if not entry.is_genuine]

    def as_sheet(self) -> Sheet:
        """Return every stop, newest first, and then the month's money and what holds it up."""
        lines = [line for stop in self.all_stops for line in _stop_lines(stop, self.policy)]
        month = {"from": self.month, "to": last_day_of(self.month)}
        lines += [month | line for line in self._month_lines()]
        lines += [{"what": DAMAGED, "entry": entry.pk} for entry in self.damaged]
        named = ({"reference": self.agreement, **line} for line in lines)
        return Sheet(list(COLUMNS.values()), [[line.get(key) for key in COLUMNS] for line in named])

    def _month_lines(self) -> Iterator[ExportLine]:
        if not self.stops:
            yield {"what": gettext("No stop"), "reason": self.no_stop}
        for holdup in self.holdups:
            yield {"what": gettext("Held up"), "reason": holdup}
        if due := self.due:
            days = ngettext("%(days)s day", "%(days)s days", due.days) % {"days": due.days}
            yield {"what": gettext("Total due"), "amount": due.amount, "remark": days}
        for adjustment in self.adjustments:
            yield {
                "what": gettext("Adjustment"),
                "reason": adjustment.get_resolution_display(),
                "outcome": adjustment.get_status_display(),
                "amount": adjustment.amount,
            }
        for payment in self.payments:
            yield {
                "what": gettext("Payment"),
                "reason": payment.get_kind_display(),
                "outcome": STATUS_LABELS[payment.status],
                "amount": payment.amount,
            }


def _holdups(
    agreement: Agreement, month: date, payments: list[Any], access: AccessContext
) -> Iterator[str]:
    """Yield what keeps the money from the family although nobody decided to stop it."""
    policy, last = access.policy, last_day_of(month)
    statuses = list(agreement.intervals.order_by("pk").values_list("starts_on", "status"))
    if in_force(statuses, last) in (None, Status.PENDING):
        yield gettext("The agreement had not begun in this month.")
    elif month < agreement.payable_from:
        first = formats.month(agreement.payable_from, policy)
        yield gettext("The workbench does not pay for months before %s.") % first
    if queued := agreement.queued_months.filter(month=month).first():
        sentence = gettext("This month's payment may not be up to date. %s.")
        yield f"{sentence % QueueState(queued.state).label} {queued.error}".strip()
    if (agreement.pk, month) in blocked_months([agreement.pk]):
        yield gettext("An earlier attempt to pay this month is not settled. Finance can say more.")
    states = {
        PaymentState.RELEASED if each.status == WITH_PAYER else each.state for each in payments
    }
    if any(payment.state == PaymentState.DUE and payment.lacks_payee_id for payment in payments):
        yield gettext("The caregiver has no payee ID, so the payment cannot be released.")
    elif blocked := [each.status for each in payments if each.status in EXPLANATIONS]:
        yield gettext("The payment cannot be released. %s") % EXPLANATIONS[blocked[0]]
    elif PaymentState.DUE in states and not has_ended(month, access):
        yield gettext("A month is paid once it has ended.")
    elif PaymentState.DUE in states:
        yield gettext("Finance has not released the payment yet.")
    if PaymentState.RELEASED in states:
        yield gettext("The payment is released, and not yet confirmed as paid.")
    if PaymentState.RETURNED in states:
        yield gettext("The bank returned a payment for this month.")


def _stop_lines(stop: Stop, policy: Policy) -> Iterator[ExportLine]:
    """Yield a line for each notice of its decision, of its correction, and that came before it."""
    own: ExportLine = {
        "what": stop.label,
        "reason": stop.reason,
        "from": stop.since,
        "to": stop.until,
    }
    if stop.was_imported:
        own["remark"] = gettext("The payment had already stopped when the agreement was imported.")
    if not stop.decisions:
        yield own | {"told": stop.family_informed.label}
    for entry, notices in stop.decisions:
        description = describe(entry, policy)
        line = own | {
            "entry": entry.pk,
            "when": _local(entry.at, policy),
            "decision": description.title,
        }
        line |= {"who": description.who, "role": description.capacity, "why": description.reason}
        line["told"] = informed_by(notices).label
        if entry is stop.corrected:
            line["what"] = gettext("Correction")
        else:
            findings = stop.review and stop.review.findings
            line |= {"review": stop.review, "findings": findings and findings.note}
            line["run"] = stop.sweep
            line["remark"] = f"{own.get('remark', '')} {stop.first_recorded}".strip() or None
        yield from [line | _notice_line(row, policy) for row in notices] or [line]
    for row in stop.warnings:
        yield {"what": row.kind_label} | _notice_line(row, policy)


def _notice_line(row: AnnotatedDelivery, policy: Policy) -> ExportLine:
    return {
        "notice": row.subject,
        "recipient": row.recipient,
        "channel": row.get_channel_display(),
        "address": row.address,
        "outcome": f"{row.get_outcome_display()}. {row.sentence}",
        "outcome_at": _local(row.moved_at, policy),
        "reply": row.reply,
        "text": row.body,
    }


def _local(instant: datetime, policy: Policy) -> datetime:
    return instant.astimezone(policy.agency.time_zone).replace(microsecond=0)
