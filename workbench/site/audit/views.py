from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from workbench.authority.actors import Via
from workbench.authority.middleware import Request
from workbench.journal import views, wording
from workbench.journal.models import Entry
from workbench.site.audit.effects import effects_of


def journal(request: Request) -> HttpResponseBase:
    return views.journal(request, "audit/journal.html")


def entry(request: Request, pk: int) -> HttpResponse:
    standing = request.standing
    found = get_object_or_404(Entry.visible_to(standing), pk=pk)
    if not found.is_genuine:
        return render(request, "audit/forged.html", {"entry": found})
    context = {
        "entry": found,
        "told": wording.tell(found, standing.policy),
        "via": Via(found.facts["via"]).label,
        "effects": effects_of(found, standing),
    }
    return render(request, "audit/entry.html", context)
