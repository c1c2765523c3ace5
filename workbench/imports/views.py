from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from workbench.authority.middleware import Request
from workbench.authority.offers import offer
from workbench.authority.refusals import NotFound
from workbench.imports.importer import IMPORTERS
from workbench.imports.models import State, Upload
from workbench.imports.queries import upload_context
from workbench.pages import downloads

RECENT = 20


def imports(request: Request) -> HttpResponse:
    standing = request.standing
    context = {
        "offer": offer(standing, "import.upload").opened(),
        "uploads": Upload.visible_to(standing).select_related("file").order_by("-pk")[:RECENT],
        "importers": [importer() for importer in IMPORTERS.values()],
    }
    return render(request, "imports/imports.html", context)


def upload(request: Request, pk: int) -> HttpResponse:
    standing = request.standing
    found = Upload.load(standing, pk)
    context = upload_context(standing, found)
    if found.state == State.READY and found.summary and found.summary["new"]:
        context["offer"] = offer(standing, "import.confirm", found).opened()
    return render(request, "imports/upload.html", context)


def export(request: Request, kind: str, form: str = "csv") -> HttpResponseBase:
    if not (importer := IMPORTERS.get(kind)):
        raise NotFound
    header = [column.name for column in importer.columns]
    rows = importer.export(request.standing)
    return downloads.table(request, name=kind, form=form, header=header, rows=rows)
