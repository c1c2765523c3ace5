from django.db.models import BooleanField, ExpressionWrapper, Q
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands import rules
from deliveries.legacy_commands.codes import AGREE, RECORDED_BY, TONES, Direction, LegacyClass
from deliveries.legacy_commands.models import OlderCommand
from deliveries.legacy_commands.queries import TO_CHECK, UNMATCHED, UNRESOLVED
from deliveries.payer.codes import CommandState
from workbench.authority.access import AccessContext
from workbench.lazy import StrOrPromise
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Filter, Listing, Tab, list_page
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

# No column says whose case it is, so the list and its export suit release staff too.
LISTING = Listing(
    name="older-commands",
    title=_("Older commands"),
    route="older_command",
    columns=(
        Column(_("Key"), "idempotency_key", sort="key"),
        Column(_("Class"), "finding", formats.choice(LegacyClass), tones=TONES),
        Column(_("Month"), "month", formats.month),
        Column(_("Matches an agreement"), "is_matched", formats.yes_no, style="extra"),
        Column(_("Direction"), "direction", formats.choice(Direction), style="extra"),
        Column(_("Caller"), "caller", style="extra"),
        Column(_("Time"), "time", formats.instant, sort="time", style="extra"),
    ),
    sort="id",
    tabs={
        "unresolved": Tab(
            _("Unresolved"), UNRESOLVED, _("No older command is unresolved."), counted=True
        ),
        "receipts": Tab(
            _("Receipts to check"), TO_CHECK, _("No receipt is waiting for a check."), counted=True
        ),
        "unmatched": Tab(
            _("No agreement"),
            UNMATCHED,
            _("Every command that was sent matches an agreement."),
            counted=True,
        ),
        "all": Tab(_("All"), Q(), _("None has been imported with workbench import commands.")),
    },
    topics="oldercommand",
    search=("search",),
    search_label=_("Key or caller"),
    filters=(
        Filter.on("finding", _("Class"), _("All classes"), dict(LegacyClass.choices)),
        Filter.on("direction", _("Direction"), _("Sent and served"), dict(Direction.choices)),
    ),
    bulk=("older.success_many",),
    template="legacy_commands/list.html",
)
OFFERED = ("older.link", "older.send_again", AGREE, *reversed(RECORDED_BY.values()))


def legacy_commands(request: Request) -> HttpResponseBase:
    is_matched = ExpressionWrapper(Q(case__isnull=False), BooleanField())
    visible = OlderCommand.visible_to(request.access).annotate(is_matched=is_matched)
    return list_page(request, LISTING, visible)


def legacy_command(request: Request, pk: int) -> HttpResponse:
    access = request.access
    command = OlderCommand.load(access, pk)
    context = {
        "legacy": command,
        "is_readable": command.is_readable_by(access),
        "paid_receipt": rules.proof_of_payment(command, access.policy),
        "next_step": _next_step(command, access),
        "success": command.success,
        "others": command.others_in_its_month().order_by("pk")[:20],
        "offers": [offer(access, code, command) for code in OFFERED],
    }
    return render_page(request, "legacy_commands/command.html", context)


def _next_step(command: OlderCommand, access: AccessContext) -> StrOrPromise:
    if command.finding == LegacyClass.READ:
        return _("A second person, in finance or with the release role, agrees with that reading.")
    if command.is_in_doubt:
        return _(
            "It was counted as a success on a receipt that does not prove a payment, so the family "
            "may not have been paid. A finance officer reads the receipt and says what it means."
        )
    if command.finding == LegacyClass.NOT_DONE:
        return _("Nothing. It no longer stands in the way of a new payment.")
    if command.case_id is None and not command.is_served:
        return _("Finance links it to its agreement, unless that agreement has yet to be added.")
    if command.finding == LegacyClass.SUCCESS:
        if command.blocks:
            return _(
                "Its payment is not counted yet. Classify it as proven success again to count it."
            )
        if any(each.was_paid_already for each in command.history):
            return _("Its month was paid twice. Finance resolves the excess as an adjustment.")
        return _("Nothing. It is settled by its receipt.")
    if command.finding == LegacyClass.PROPOSED:
        return _("A second person with the release role reads the evidence and approves it.")
    if command.success or rules.proof_of_payment(command, access.policy):
        return _("It has a receipt. Someone with the release role classifies it as proven success.")
    if command.finding == LegacyClass.RECOVERY and not command.resends:
        return _("Someone with the release role authorizes sending it again.")
    if rules.is_being_sent(command, access):
        return _("Wait for the payer's answer. It is being sent again.")
    if any(each.state != CommandState.DONE for each in command.resends):
        return _("It is sent again after the pause, unless a release owner authorizes it now.")
    is_answered = any(receipt.is_accepted for receipt in command.receipts)
    if is_answered or rules.needs_a_reader(command, access.policy):
        return _(
            "Its receipt proves nothing by itself. A finance officer reads it and says what it "
            "means, and a second person agrees."
        )
    return _(
        "Ask the other end what became of this key. Someone with the release role then "
        "classifies it on their answer."
    )
