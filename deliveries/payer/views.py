from dataclasses import replace
from functools import partial
from typing import Any

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.http import HttpResponse, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from deliveries.payer import codes, queries
from deliveries.payer.codes import AttemptOutcome, EndReason, PendingClass, Remedy, Stage
from deliveries.payer.config import configured_payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Admission, PendingCommand, open_command
from deliveries.payer.queries import QUARANTINED
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column, age
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

FAILED_OUTCOMES = {
    code: label for code, label in AttemptOutcome.choices if code not in ("accepted", "refused")
}
ACTIONS = ("admission.retry", "admission.settle", "admission.close")
PENDING_ACTIONS = ("pending.classify", "pending.settle", "pending.recover")

# A transfer that needs a person says so, in place of the stage at which it stopped.
STATUS_LABELS = {**dict(Stage.choices), "blocked": _("Blocked")}
STATUS_TONES = {**Admission.TONES, "blocked": "bad"}

FIRST_COLUMNS = [
    Column(_("Reference"), "reference"),
    Column(_("Child or client"), "case__subject", style="extra"),
    Column(_("Amount"), "amount", formats.money, style="number extra"),
    Column(_("Status"), "status", formats.choice(STATUS_LABELS), tones=STATUS_TONES),
]
OUTCOME = Column(_("Last attempt"), "open__outcome", formats.choice(AttemptOutcome), style="extra")
TRIES = Column(_("Attempts"), "open__tries", style="number extra")
ADMITTED = Column(_("Released"), "admitted_at", formats.instant, style="extra")
FENCE = Column(_("Waiting since"), "fenced_at", formats.instant, remark=age)
REMEDY = Column(_("What to do next"), "remedy", formats.choice(Remedy), style="long")
WHY = Column(_("Why"), "why", formats.choice(EndReason), style="long")
open_tab = partial(Tab, counted=True, sort="id", columns=[*FIRST_COLUMNS, OUTCOME, TRIES, ADMITTED])

SENT = Listing(
    name="commands",
    title=_("Payer transfers"),
    route="admission",
    columns=[*FIRST_COLUMNS, ADMITTED],
    tabs={
        "all": Tab(_("All"), Q(), _("No payment that you can see has been sent to a payer.")),
        "unresolved": open_tab(
            _("In progress"), Q(stage__in=codes.UNRESOLVED), _("No transfer is in progress.")
        ),
        "delayed": open_tab(
            _("Delayed"),
            queries.delayed(),
            _("No transfer is delayed."),
        ),
        "fenced": open_tab(
            _("Waiting for the payer"),
            Q(stage__in=codes.FENCED),
            _("No transfer is waiting for the payer."),
            columns=[*FIRST_COLUMNS, OUTCOME, TRIES, FENCE],
        ),
        "blocked": open_tab(
            _("Blocked"),
            queries.needs_a_person(),
            _("No transfer is blocked."),
            columns=[*FIRST_COLUMNS, REMEDY],
        ),
        "unpaid": Tab(
            _("Not paid"),
            Q(stage=Stage.UNPAID),
            _("No transfer has ended unpaid."),
            columns=[*FIRST_COLUMNS, WHY, ADMITTED],
        ),
    },
    topics="admission release",
    search=["case__search"],
    search_label=_("Search by reference or name"),
    shows_new_rows=True,
    template="payer/sent.html",
)


def sent(request: Request) -> HttpResponseBase:
    access = request.access
    listing = replace(
        SENT,
        filters=[
            Filter.on("open__outcome", _("Last attempt"), _("Any outcome"), FAILED_OUTCOMES),
            office_filter(access, "case__office"),
        ],
        context={
            "payer": configured_payer(),
            "is_denied": queries.denials().exists,
            "is_failing": queries.failures().exists,
            "resume": lambda: offer(access, "command.resume"),
        },
    )
    return list_page(request, listing, _with_open_command(access))


def admission(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Admission.load(access, pk)
    remedy = _with_open_command(access).get(pk=pk).remedy
    context = {
        "admission": found,
        "commands": found.commands.order_by("-pk").prefetch_related("attempts"),
        "remedy": remedy and Remedy(remedy).label,
        "payment_url": reverse(payment_hooks().payment_route, args=[found.payment]),
        "offers": [offer(access, code, found) for code in ACTIONS if found.current_command],
    }
    return render_page(request, "payer/admission.html", context)


def _with_open_command(access: AccessContext) -> QuerySet[Any]:
    status = Case(When(queries.needs_a_person(), then=Value("blocked")), default=F("stage"))
    rows = Admission.visible_to(access).annotate(open=open_command())
    return rows.annotate(remedy=queries.remedy(), status=status)


def pending_commands(request: Request) -> HttpResponseBase:
    access = request.access
    unclassified = queries.unclassified(access.gate)
    listing = Listing(
        name="pending-commands",
        title=_("Unfinished transfers"),
        route="pending_command",
        # No column says whose case it is, since release staff see no cases.
        columns=(
            Column(_("Transfer"), "pk", lambda pk, policy: str(PendingCommand(pk=pk))),
            Column(_("Status"), "stage", formats.choice(Stage)),
            Column(_("Decision"), "class_now", formats.choice(PendingClass), tones=Admission.TONES),
            Column(_("Month"), "month", formats.month, style="extra"),
            OUTCOME,
            replace(FENCE, style="extra"),
            *([Column(_("Request ID"), "open__key")] if "export" in request.GET else []),
        ),
        sort="id",
        tabs={
            "all": Tab(_("All"), Q(), _("No payment is on its way to the payer."), counted=True),
            "unclassified": Tab(
                _("To decide"), unclassified, _("No transfer needs a decision."), True
            ),
            "fenced": Tab(
                _("Waiting for the payer"),
                Q(stage__in=codes.FENCED),
                _("No transfer is waiting for the payer."),
                True,
            ),
            "quarantined": Tab(_("Held back"), QUARANTINED, _("No transfer is held back."), True),
        },
        topics="pendingcommand release",
        search=("open__key",),
        search_label=_("Search by request ID"),
        template="payer/pending/list.html",
        context={"many": lambda: offer(access, "pending.classify_many")},
    )
    class_applies = QUARANTINED | Q(classified_in=access.gate.epoch)
    class_now = Case(When(class_applies, then="finding"), default=Value(""))
    rows = PendingCommand.visible_to(access).filter(stage__in=codes.UNRESOLVED)
    return list_page(request, listing, rows.annotate(open=open_command(), class_now=class_now))


def pending_command(request: Request, pk: int) -> HttpResponse:
    access = request.access
    command = PendingCommand.load(access, pk)
    offers = [offer(access, code, command) for code in PENDING_ACTIONS if command.current_command]
    context = {"pending": command, "gate": access.gate, "offers": offers}
    return render_page(request, "payer/pending/command.html", context)
