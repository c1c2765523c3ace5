"""The pages that show served holds and commands to state finance and auditors."""

import json
from dataclasses import replace

from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.clients.models import Client, Organization
from deliveries.hold_api.labels import OPERATIONS, OUTCOMES
from deliveries.hold_api.models import Hold, HoldState, Receipt
from deliveries.protocol.problems import FINAL_PROBLEMS
from workbench.authority.access import AccessContext
from workbench.ui import formats
from workbench.ui.columns import Column, badge
from workbench.ui.lists import Filter, Listing, Tab, list_page
from workbench.ui.requests import Request

TONES = {**Hold.TONES, "committed": "good", **{kind.slug: "warn" for kind in FINAL_PROBLEMS}}
MAX_SHOWN = 50


class CodeColumn(Column):
    """A column that exports its stored code, which a restored workbench can read back."""

    def exported(self, value: str, access: AccessContext) -> str:
        return value


HOLDS = Listing(
    name="holds",
    title=_("Partner reservations"),
    route="hold",
    columns=[
        Column(_("Reference"), "reference"),
        CodeColumn(_("State"), "state", formats.choice(HoldState), tones=Hold.TONES),
        Column(_("Payee"), "payee", style="extra"),
        Column(_("Amount"), "amount", style="number"),
        Column(_("Currency"), "currency"),
        Column(_("Organization"), "organization__name", style="extra"),
        Column(_("Created"), "created_at", formats.instant, style="extra"),
    ],
    tabs={
        "all": Tab(_("All"), Q(), _("No partner has reserved a payment.")),
        "live": Tab(
            pgettext_lazy("hold", "Reserved"),
            Q(state=HoldState.LIVE),
            _("No reservation is open."),
            counted=True,
        ),
        "bound": Tab(
            _("Confirmed"), Q(state=HoldState.BOUND), _("No reservation has been confirmed.")
        ),
        "ended": Tab(
            _("Expired or canceled"),
            Q(state__in=[HoldState.EXPIRED, HoldState.RELEASED]),
            _("No reservation has expired or been canceled."),
        ),
    },
    topics="hold",
    search=["search"],
    search_label=_("Search by reference or payee"),
    template="hold_api/list.html",
)
COMMANDS = Listing(
    name="served-commands",
    title=_("Partner requests"),
    route="served_command",
    columns=[
        Column(_("Received"), "at", formats.instant),
        Column(_("Request"), "operation", formats.choice(OPERATIONS)),
        Column(_("Answer"), "outcome", formats.choice(OUTCOMES), tones=TONES),
        Column(_("Reference"), "hold__reference", style="extra"),
        Column(_("Client"), "client__name", style="extra"),
    ],
    tabs={
        "all": Tab(_("All"), Q(), _("No partner has sent a request.")),
        "refused": Tab(_("Refused"), Q(status__gte=400), _("No request has had a final refusal.")),
    },
    topics="hold receipt",
    search=["search", "hold__search"],
    search_label=_("Reference, payee or request ID"),
    template="hold_api/list.html",
)


def holds(request: Request) -> HttpResponseBase:
    names = dict(Organization.visible_to(request.access).values_list("code", "name"))
    filters = [Filter.on("organization__code", _("Organization"), _("All organizations"), names)]
    return list_page(request, replace(HOLDS, filters=filters), Hold.visible_to(request.access))


def commands(request: Request) -> HttpResponseBase:
    names = Client.visible_to(request.access).order_by("name").values_list("name", "name")
    filters = [
        Filter.on("operation", _("Request"), _("All requests"), OPERATIONS),
        Filter.on("client__name", _("Client"), _("All clients"), dict(names)),
    ]
    key = [Column(_("Request ID"), "idempotency_key")] if "export" in request.GET else []
    listing = replace(COMMANDS, filters=filters, columns=[*key, *COMMANDS.columns])
    return list_page(request, listing, Receipt.visible_to(request.access))


def hold(request: Request, pk: int) -> HttpResponse:
    found = Hold.load(request.access, pk)
    receipts = found.receipts.select_related("client").order_by("-pk")[:MAX_SHOWN]
    context = {
        "hold": found,
        "receipts": [(each, OPERATIONS[each.operation], _outcome_badge(each)) for each in receipts],
        "tombstones": found.tombstones.order_by("-pk")[:MAX_SHOWN],
    }
    return render(request, "hold_api/hold.html", context)


def command(request: Request, pk: int) -> HttpResponse:
    found = Receipt.load(request.access, pk)
    context = {
        "receipt": found,
        "operation": OPERATIONS[found.operation],
        "answer": _outcome_badge(found),
        "reply": json.dumps(json.loads(found.reply), indent=2, ensure_ascii=False),
    }
    return render(request, "hold_api/command.html", context)


def _outcome_badge(receipt: Receipt) -> SafeString:
    return badge(OUTCOMES[receipt.outcome], TONES.get(receipt.outcome, "plain"))
