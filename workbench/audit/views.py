from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from workbench.audit.entry_effects import effects_of
from workbench.audit.journal import views
from workbench.authority.actors import Via
from workbench.ui.history import entries
from workbench.ui.history.queries import visible_entries
from workbench.ui.requests import Request


def journal(request: Request) -> HttpResponseBase:
    return views.journal(request, "audit/journal.html")


def entry(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = get_object_or_404(visible_entries(access), pk=pk)
    if not found.is_genuine:
        return render(request, "audit/forged.html", {"entry": found})
    context = {
        "entry": found,
        "description": entries.describe(found, access.policy),
        "via": Via(found.facts["via"]).label,
        "effects": effects_of(found, access),
    }
    return render(request, "audit/entry.html", context)
