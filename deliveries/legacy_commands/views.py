from django.db.models import BooleanField, Case, ExpressionWrapper, F, Q, Value, When
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands import rules
from deliveries.legacy_commands.models import (
    AGREE,
    RECORDED_BY,
    TONES,
    Direction,
    LegacyClass,
    OlderCommand,
)
from deliveries.legacy_commands.queries import TO_CHECK, UNMATCHED, UNRESOLVED
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Filter, Listing, Tab, list_page
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

# A payment that was counted on a receipt that proves nothing is not shown as paid.
STATUS = Case(
    When(is_in_doubt=True, finding=LegacyClass.SUCCESS, then=Value("in_doubt")),
    default=F("finding"),
)
STATUS_LABELS = {**dict(LegacyClass.choices), "in_doubt": _("Receipt needs a check")}

# No column says whose case it is, so the list and its export suit release staff too.
LISTING = Listing(
    name="older-commands",
    title=_("Payments from the old system"),
    route="older_command",
    columns=(
        Column(_("Request ID"), "idempotency_key", sort="key"),
        Column(
            _("Status"), "status", formats.choice(STATUS_LABELS), tones={**TONES, "in_doubt": "bad"}
        ),
        Column(_("Month"), "month", formats.month),
        Column(_("Matches an agreement"), "is_matched", formats.yes_no, style="extra"),
        Column(_("Direction"), "direction", formats.choice(Direction), style="extra"),
        Column(_("Sender"), "caller", style="extra"),
        Column(_("Time"), "time", formats.instant, sort="time", style="extra"),
    ),
    sort="id",
    tabs={
        "unresolved": Tab(
            _("To check"),
            UNRESOLVED,
            _("No payment from the old system needs checking."),
            counted=True,
        ),
        "receipts": Tab(
            _("Receipts to check"), TO_CHECK, _("No receipt is waiting for a check."), counted=True
        ),
        "unmatched": Tab(
            _("No agreement"),
            UNMATCHED,
            _("Every payment that the old system sent matches an agreement."),
            counted=True,
        ),
        "all": Tab(_("All"), Q(), _("No payments have been imported from an old system.")),
    },
    topics="oldercommand",
    search=("search",),
    search_label=_("Search by request ID or sender"),
    filters=(
        Filter.on("finding", _("Status"), _("Any status"), dict(LegacyClass.choices)),
        Filter.on("direction", _("Direction"), _("Either direction"), dict(Direction.choices)),
    ),
    bulk=("older.success_many",),
    template="legacy_commands/list.html",
)
OFFERED = ("older.link", "older.send_again", AGREE, *reversed(RECORDED_BY.values()))


def legacy_commands(request: Request) -> HttpResponseBase:
    is_matched = ExpressionWrapper(Q(case__isnull=False), BooleanField())
    visible = OlderCommand.visible_to(request.access).annotate(is_matched=is_matched, status=STATUS)
    return list_page(request, LISTING, visible)


def legacy_command(request: Request, pk: int) -> HttpResponse:
    access = request.access
    command = OlderCommand.load(access, pk)
    context = {
        "legacy": command,
        "is_readable": command.is_readable_by(access),
        "paid_receipt": rules.proof_of_payment(command, access.policy),
        "is_being_sent": lambda: rules.is_being_sent(command, access),
        "needs_a_reader": lambda: rules.needs_a_reader(command, access.policy),
        "success": command.success,
        "others": command.others_in_its_month().order_by("pk")[:20],
        "offers": [offer(access, code, command) for code in OFFERED],
    }
    return render_page(request, "legacy_commands/command.html", context)
