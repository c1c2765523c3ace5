"""Responses that the browser saves as a file."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from workbench.authority.exports import record_export
from workbench.authority.refusals import Invalid
from workbench.lazy import StrOrPromise
from workbench.tables import csv_chunks, xlsx_chunks
from workbench.ui.requests import Request

TABLE_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Sheet(NamedTuple):
    header: Sequence[StrOrPromise]
    rows: Iterable[Sequence[object]]


def sheet(request: Request, name: str, content: Sheet) -> StreamingHttpResponse:
    """Return a sheet in the format that `?export=` asks for."""
    header = [str(heading) for heading in content.header]
    return table(request, name=name, form=request.GET["export"], header=header, rows=content.rows)


def table(
    request: Request,
    *,
    name: str,
    form: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
) -> StreamingHttpResponse:
    if form not in TABLE_TYPES:
        raise Invalid(_("A list can be exported as csv or xlsx."))
    record_export(request.actor, what=name, selection=request.GET.urlencode())
    # Without the byte-order mark, Excel garbles accents.
    chunks = csv_chunks(header, rows, bom=True) if form == "csv" else xlsx_chunks(header, rows)
    return attachment(chunks, f"{name}-{request.access.today}.{form}", TABLE_TYPES[form])


def attachment(
    chunks: Iterator[bytes], name: str, content_type: str = "application/octet-stream"
) -> StreamingHttpResponse:
    """Return a file that is saved and never shown, so that no uploaded page runs as ours."""
    disposition = str(content_disposition_header(as_attachment=True, filename=name))
    return StreamingHttpResponse(
        chunks, content_type=content_type, headers={"Content-Disposition": disposition}
    )
