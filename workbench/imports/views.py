from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from workbench.authority.refusals import NotFound
from workbench.imports.actions import ConfirmImport
from workbench.imports.importer import IMPORTERS
from workbench.imports.models import Upload, UploadState
from workbench.ui import downloads
from workbench.ui.offers import offer
from workbench.ui.requests import Request, render_page

RECENT = 20


def imports(request: Request) -> HttpResponse:
    access = request.access
    context = {
        "offer": offer(access, "import.upload").opened(),
        "uploads": Upload.visible_to(access).select_related("file").order_by("-pk")[:RECENT],
        "importers": [importer() for importer in IMPORTERS.values()],
    }
    return render(request, "imports/imports.html", context)


def upload(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Upload.load(access, pk)
    context = ConfirmImport().context(access, found)
    if found.state == UploadState.READY and found.summary and found.summary["new"]:
        context["offer"] = offer(access, "import.confirm", found).opened()
    return render_page(request, "imports/upload.html", context)


def export(request: Request, kind: str, form: str = "csv") -> HttpResponseBase:
    if not (importer := IMPORTERS.get(kind)):
        raise NotFound
    header = [column.name for column in importer.columns]
    rows = importer.export(request.access)
    return downloads.table(request, name=kind, form=form, header=header, rows=rows)
