"""Error pages. All but the 404 are rendered without the database, which may be the cause."""

import sys

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from workbench.authority.refusals import NotFound
from workbench.ui.requests import refusal_page

RETRY_SECONDS = 5


def error_page(status: int, title: str, sentence: str, **more: object) -> HttpResponse:
    page = render_to_string("error.html", {"title": title, "sentence": sentence, **more})
    return HttpResponse(page, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        sentence = _(
            "Nothing was changed. A form can carry %(size)s MB of text, %(fields)s answers "
            "and %(files)s files. Go back, and send less text, or fewer rows or files."
        )
        limits = {
            "size": f"{(settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) / 2**20:g}",
            "fields": f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,}",
            "files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        }
        return error_page(413, _("That is too large"), sentence % limits)
    return error_page(
        400,
        _("That request could not be read"),
        _("Nothing was changed. Check that you are using the workbench's own address."),
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_page(request, NotFound())


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(
        403,
        _("That form can no longer be sent"),
        _("Nothing was changed. Go back, copy what you typed, reload the page and send it again."),
    )


def database_down(request: HttpRequest) -> HttpResponse:
    response = error_page(
        503,
        _("The database is not answering"),
        _("Reload this page in a moment. It is safe to send the same form again."),
        may_retry=request.method == "GET",  # A link would not send a form's answers again.
    )
    response["Retry-After"] = RETRY_SECONDS
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        return database_down(request)
    return error_page(
        500,
        _("Something went wrong"),
        _("The error was logged. It is safe to send the same form again."),
    )
