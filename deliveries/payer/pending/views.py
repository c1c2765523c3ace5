from dataclasses import replace

from django.db.models import Case, Q, Value, When
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import FENCED, UNRESOLVED, CommandState, PendingClass, Stage
from deliveries.payer.models import PendingCommand
from deliveries.payer.pending import queries
from deliveries.payer.views import FENCE, OUTCOME
from workbench.authority.models import Gate
from workbench.lazy import StrOrPromise
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page
from workbench.ui.offers import offer
from workbench.ui.requests import Request

ACTIONS = ("pending.classify", "pending.settle", "pending.recover")
NOTHING = _("No payment is on its way to the payer.")

# No column says whose case it is, since release staff see no cases.
LISTING = Listing(
    name="pending-commands",
    title=_("Pending commands"),
    route="pending_command",
    columns=(
        Column(_("Key"), "open__key"),
        Column(_("Stage"), "stage", formats.choice(Stage), tones=PendingCommand.TONES),
        Column(_("Class"), "class_now", formats.choice(PendingClass), tones=PendingCommand.TONES),
        Column(_("Month"), "month", formats.month, style="extra"),
        replace(OUTCOME, style="extra"),
        replace(FENCE, style="extra"),
    ),
    sort="id",
    tabs={},
    topics="pendingcommand release",
    search=("open__key",),
    search_label=_("Key"),
    template="payer/pending/list.html",
)


def pending_commands(request: Request) -> HttpResponseBase:
    access = request.access
    unclassified = queries.unclassified(access.gate)
    tabs = {
        "all": Tab(_("All"), Q(), NOTHING, counted=True),
        "unclassified": Tab(_("With no class"), unclassified, _("None awaits a class."), True),
        "fenced": Tab(_("Fenced"), Q(stage__in=FENCED), _("No payment is fenced."), True),
        "quarantined": Tab(_("In quarantine"), queries.QUARANTINED, _("None is held back."), True),
    }
    class_applies = queries.QUARANTINED | Q(classified_in=access.gate.epoch)
    rows = PendingCommand.visible_to(access).filter(stage__in=UNRESOLVED)
    rows = rows.annotate(class_now=Case(When(class_applies, then="finding"), default=Value("")))
    context = {"many": lambda: offer(access, "pending.classify_many")}
    return list_page(request, replace(LISTING, tabs=tabs, context=context), rows)


def pending_command(request: Request, pk: int) -> HttpResponse:
    access = request.access
    command = PendingCommand.load(access, pk)
    context = {
        "pending": command,
        "next_step": _next_step(command, access.gate),
        "offers": [offer(access, code, command) for code in ACTIONS if command.current_command],
    }
    return render(request, "payer/pending/command.html", context)


def _next_step(command: PendingCommand, gate: Gate) -> StrOrPromise:
    if command.current_command is None:
        return _("It has ended, and needs nothing more.")
    if command.is_quarantined:
        return _("It is in quarantine. Nothing is sent for it, even while the workbench is open.")
    if gate.paused and command.classified_in != gate.epoch:
        return _("It has no class yet.")
    if command.current_command.state == CommandState.BLOCKED:
        return _("It is blocked. Finance sees why, and can clear it while the workbench is open.")
    if not gate.paused or command.named_in == gate.epoch:
        return _("The worker is seeing to it.")
    return _("It is a reconciled recovery, and goes on once the workbench is open.")
