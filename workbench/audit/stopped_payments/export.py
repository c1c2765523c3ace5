"""The export of the page that says why a payment stopped."""

from collections.abc import Iterator
from datetime import datetime

from django.utils.translation import gettext, ngettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from deliveries.attention.models import AnnotatedDelivery
from reviews.payments.calculation.proration import last_day_of
from reviews.payments.columns import STATUS_LABELS
from workbench.audit.notices import informed_by
from workbench.audit.stopped_payments.explanation import MonthExplanation
from workbench.audit.stopped_payments.stops import Stop
from workbench.authority.policy import Policy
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


def as_sheet(explanation: MonthExplanation, policy: Policy) -> Sheet:
    """Return every stop, newest first, and then the month's money and what holds it up."""
    lines = [line for stop in explanation.all_stops for line in _stop_lines(stop, policy)]
    month = {"from": explanation.month, "to": last_day_of(explanation.month)}
    lines += [month | line for line in _month_lines(explanation)]
    lines += [{"what": DAMAGED, "entry": entry.pk} for entry in explanation.damaged]
    named = ({"reference": explanation.agreement, **line} for line in lines)
    return Sheet(list(COLUMNS.values()), [[line.get(key) for key in COLUMNS] for line in named])


def _stop_lines(stop: Stop, policy: Policy) -> Iterator[ExportLine]:
    """Yield a line for each notice of its decision, of its correction, and that came before it."""
    own: ExportLine = {
        "what": stop.label,
        "reason": stop.reason,
        "from": stop.since,
        "to": stop.until,
    }
    if stop.was_imported:
        own["remark"] = gettext("It had already stopped when the agreement was imported.")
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
        "outcome": row.sentence,
        "outcome_at": _local(row.moved_at, policy),
        "reply": row.reply,
        "text": row.body,
    }


def _month_lines(explanation: MonthExplanation) -> Iterator[ExportLine]:
    if not explanation.stops:
        yield {"what": gettext("No stop"), "reason": explanation.no_stop}
    for holdup in explanation.holdups:
        yield {"what": gettext("Held up"), "reason": holdup}
    if due := explanation.due:
        days = ngettext("%(days)s day", "%(days)s days", due.days) % {"days": due.days}
        yield {"what": gettext("Due in all"), "amount": due.amount, "remark": days}
    for adjustment in explanation.adjustments:
        yield {
            "what": gettext("Adjustment"),
            "reason": adjustment.get_resolution_display(),
            "outcome": adjustment.get_status_display(),
            "amount": adjustment.amount,
        }
    for payment in explanation.payments:
        yield {
            "what": gettext("Payment"),
            "reason": payment.get_kind_display(),
            "outcome": STATUS_LABELS[payment.status],
            "amount": payment.amount,
        }


def _local(instant: datetime, policy: Policy) -> datetime:
    return instant.astimezone(policy.agency.time_zone).replace(microsecond=0)
