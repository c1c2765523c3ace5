from django.conf import settings
from django.db.models import Func, Q, TextField, Value
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.holds.callers import audience
from deliveries.holds.clients.forms import SCOPES
from deliveries.holds.clients.models import Client, Organization
from deliveries.holds.models import sees_holds
from workbench.authority.middleware import Request
from workbench.authority.offers import offer
from workbench.pages import formats
from workbench.pages.columns import Column
from workbench.pages.lists import Listing, Tab, list_page

ACTIVE = Q(is_active=True, organization__is_active=True)


def clients(request: Request) -> HttpResponseBase:
    standing = request.standing
    listing = Listing(
        name="clients",
        title=_("Service clients"),
        route="client",
        columns=[
            Column(_("Client"), "name", sort="name"),
            Column(_("Organization"), "organization__name", sort="organization"),
            Column(_("Scopes"), "scope_names", style="extra"),
            Column(_("Last call"), "meter__last_call_at", formats.instant),
        ],
        sort="name",
        tabs={
            "active": Tab(
                pgettext_lazy("service client", "Active"), ACTIVE, _("No program may call the API.")
            ),
            "revoked": Tab(_("Revoked"), ~ACTIVE, _("No client is revoked.")),
        },
        topics="client organization",
        search=["search"],
        search_label=_("Search by name"),
        template="hold_api/clients.html",
        context={
            "offers": [offer(standing, "organization.add")],
            "organizations": Organization.visible_to(standing).order_by("name"),
        },
    )
    names = Func("scopes", Value(", "), function="array_to_string", output_field=TextField())
    return list_page(request, listing, Client.visible_to(standing).annotate(scope_names=names))


def client(request: Request, pk: int) -> HttpResponse:
    standing = request.standing
    found = Client.load(standing, pk)
    switch = "client.revoke" if found.is_active else "client.restore"
    codes = ["client.change", "client.add_key", "client.revoke_key", switch]
    context = {
        "client": found,
        "scopes": [(scope, SCOPES[scope]) for scope in found.scopes],
        "public_keys": found.keys.order_by("-pk"),
        "address": settings.WORKBENCH_URL,
        "audience": audience(),
        "sees_commands": sees_holds(standing),
        "offers": [offer(standing, code, found) for code in codes],
    }
    return render(request, "hold_api/client.html", context)


def organization(request: Request, pk: int) -> HttpResponse:
    standing = request.standing
    found = Organization.load(standing, pk)
    codes = [
        "client.register",
        "organization.revoke" if found.is_active else "organization.restore",
    ]
    context = {
        "organization": found,
        "clients": found.clients.order_by("name"),
        "offers": [offer(standing, code, found) for code in codes],
    }
    return render(request, "hold_api/organization.html", context)
