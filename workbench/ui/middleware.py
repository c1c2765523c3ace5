from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.contrib.auth import middleware
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import patch_vary_headers
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from workbench.forms.fields import MEGABYTE
from workbench.tables import MAX_BYTES
from workbench.ui.errors import error_page

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "object-src 'none'"
)
WITH_FILES = ("/do/", "/preview/")

Handler = Callable[[HttpRequest], HttpResponse]


def protect(get_response: Handler) -> Handler:
    """Refuse a huge request before reading it, and keep pages out of caches and frames."""

    def handle(request: HttpRequest) -> HttpResponse:
        most = MEGABYTE + (MAX_BYTES if request.path.startswith(WITH_FILES) else 0)
        if int(request.META.get("CONTENT_LENGTH") or 0) > most:
            response = error_page(
                413,
                _("That is too large"),
                _(
                    "Nothing was kept. An import may be 250 MB, a restore's list 50 MB, "
                    "an evidence file 10 MB, and a form without files 1 MB."
                ),
            )
        else:
            response = get_response(request)
        return protected(response)

    return handle


def protected(response: HttpResponse) -> HttpResponse:
    response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
    response.setdefault("Cache-Control", "no-store")
    patch_vary_headers(response, ["HX-Request"])
    return response


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    def handle_no_permission(self, request: Any, view_func: Any) -> Any:
        """Send an htmx request to a whole sign-in page, which returns to the page it was on."""
        if not request.htmx:
            return super().handle_no_permission(request, view_func)
        here = urlsplit(request.htmx.current_url or "/")._replace(scheme="", netloc="").geturl()
        return HttpResponseClientRedirect(f"{reverse('account_login')}?{urlencode({'next': here})}")
