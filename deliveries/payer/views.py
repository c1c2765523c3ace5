from dataclasses import replace
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from deliveries.payer import queries
from deliveries.payer.codes import (
    FENCED,
    OUTCOME_TONES,
    UNRESOLVED,
    AttemptOutcome,
    EndReason,
    Remedy,
    Stage,
)
from deliveries.payer.config import configured_payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Admission, open_command
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column, age
from workbench.ui.lists import Filter, Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request

FAILED_OUTCOMES = {
    each.value: each.label
    for each in (
        AttemptOutcome.DENIED,
        AttemptOutcome.CONFLICT,
        AttemptOutcome.UNAVAILABLE,
        AttemptOutcome.AMBIGUOUS,
    )
}
ACTIONS = ("admission.retry", "admission.settle", "admission.close")


FIRST_COLUMNS = [
    Column(_("Reference"), "reference"),
    Column(_("Subject"), "case__subject", style="extra"),
    Column(_("Amount"), "amount", formats.money, style="number extra"),
    Column(_("Stage"), "stage", formats.choice(Stage), tones=Admission.TONES),
]
OUTCOME = Column(
    _("Last attempt"), "open__outcome", formats.choice(AttemptOutcome), tones=OUTCOME_TONES
)
TRIES = Column(_("Attempts"), "open__tries", style="number extra")
ADMITTED = Column(_("Admitted"), "admitted_at", formats.instant, style="extra")
FENCE = Column(_("Fenced since"), "fenced_at", formats.instant, remark=age)
REMEDY = Column(_("What to do next"), "remedy", formats.choice(Remedy), style="long")

SENT = Listing(
    name="commands",
    title=_("Commands"),
    route="admission",
    columns=[*FIRST_COLUMNS, OUTCOME, ADMITTED],
    sort="-id",
    tabs={
        "all": Tab(_("All"), Q(), _("No payment that you can see has been sent to a payer.")),
        "unresolved": Tab(
            _("Under way"),
            Q(stage__in=UNRESOLVED),
            _("Every command has its answer."),
            counted=True,
            columns=[*FIRST_COLUMNS, OUTCOME, TRIES, ADMITTED],
            sort="id",
        ),
        "delayed": Tab(
            _("Delayed"),
            queries.delayed(),
            _("No payment is waiting because the payer has failed."),
            counted=True,
            columns=[*FIRST_COLUMNS, OUTCOME, TRIES, ADMITTED],
            sort="id",
        ),
        "fenced": Tab(
            _("Fenced"),
            Q(stage__in=FENCED),
            _("No payment is fenced."),
            counted=True,
            columns=[*FIRST_COLUMNS, OUTCOME, TRIES, FENCE],
            sort="id",
        ),
        "blocked": Tab(
            _("Blockers"),
            queries.needs_a_person(),
            _("Nothing needs a person."),
            counted=True,
            columns=[*FIRST_COLUMNS, OUTCOME, REMEDY],
            sort="id",
        ),
        "unpaid": Tab(
            _("Not paid"),
            Q(stage=Stage.UNPAID),
            _("No admission has ended unpaid."),
            columns=[
                *FIRST_COLUMNS,
                Column(_("Why"), "why", formats.choice(EndReason), style="long"),
                ADMITTED,
            ],
        ),
    },
    topics="admission release",
    search=["case__search"],
    search_label=_("Search by reference or name"),
    follows=True,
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
    return render(request, "payer/admission.html", context)


def _with_open_command(access: AccessContext) -> QuerySet[Any]:
    return (
        Admission.visible_to(access).annotate(open=open_command()).annotate(remedy=queries.remedy())
    )
