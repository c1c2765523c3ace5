from django.conf import settings
from django.db.models import Func, Q, TextField, Value
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.clients.authentication import audience
from deliveries.clients.forms import SCOPES
from deliveries.clients.models import Client, Organization, sees_holds
from workbench.authority.policy import Policy
from workbench.ui import formats
from workbench.ui.columns import Column
from workbench.ui.lists import Listing, Tab, list_page
from workbench.ui.offers import offer
from workbench.ui.requests import Request

ACTIVE = Q(is_active=True, organization__is_active=True)


def _permissions(scopes: str, policy: Policy) -> str:
    return "; ".join(str(SCOPES[scope]) for scope in scopes.split(", "))


def clients(request: Request) -> HttpResponseBase:
    access = request.access
    listing = Listing(
        name="clients",
        title=_("API clients"),
        route="client",
        columns=[
            Column(_("Client"), "name", sort="name"),
            Column(_("Organization"), "organization__name", sort="organization"),
            Column(_("Permissions"), "scope_names", _permissions, style="extra"),
            Column(_("Last call"), "meter__last_call_at", formats.instant),
        ],
        sort="name",
        tabs={
            "active": Tab(
                pgettext_lazy("service client", "Active"), ACTIVE, _("No API client is active.")
            ),
            "revoked": Tab(_("Revoked"), ~ACTIVE, _("No client is revoked.")),
        },
        topics="client organization",
        search=["search"],
        search_label=_("Search by name"),
        template="clients/clients.html",
        context={
            "offers": [offer(access, "organization.add")],
            "organizations": Organization.visible_to(access).order_by("name"),
        },
    )
    names = Func("scopes", Value(", "), function="array_to_string", output_field=TextField())
    return list_page(request, listing, Client.visible_to(access).annotate(scope_names=names))


def client(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Client.load(access, pk)
    switch = "client.revoke" if found.is_active else "client.restore"
    codes = ["client.change", "client.add_key", "client.revoke_key", switch]
    context = {
        "client": found,
        "scopes": [(scope, SCOPES[scope]) for scope in found.scopes],
        "public_keys": found.keys.order_by("-pk"),
        "address": settings.WORKBENCH_URL,
        "audience": audience(),
        "sees_commands": sees_holds(access),
        "offers": [offer(access, code, found) for code in codes],
    }
    return render(request, "clients/client.html", context)


def organization(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Organization.load(access, pk)
    switch = "organization.revoke" if found.is_active else "organization.restore"
    context = {
        "organization": found,
        "clients": found.clients.order_by("name"),
        "offers": [offer(access, code, found) for code in ("client.register", switch)],
    }
    return render(request, "clients/organization.html", context)
