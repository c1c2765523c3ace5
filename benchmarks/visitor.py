"""A signed-in person, whose requests go straight to a WSGI handler, with every check on.

It needs only Django, so that the peers' pages are asked for in exactly the same way as ours.
"""

import re
from typing import Any, cast

from django.contrib.auth import get_user_model
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse
from django.test import Client, RequestFactory
from django.utils.html import strip_tags

CSRF = "b" * 32
PAGE_ROWS = 50


class Unexpected(RuntimeError):
    def __init__(self, url: str, response: HttpResponse) -> None:
        alert = re.search(r'role="alert"[^>]*>(.*?)</div>', response.text, re.S)
        words = strip_tags(alert[1]).split() if alert else []
        super().__init__(" ".join([f"{url} answered {response.status_code}.", *words]))
        self.response = response


class Stranger:
    username = "a stranger"

    def __init__(self, handler: WSGIHandler | None = None, **headers: str) -> None:
        self.handler = handler or WSGIHandler()
        self.requests = RequestFactory(headers={"host": "localhost", **headers})

    def get(self, url: str) -> HttpResponse:
        return send(self.handler, self.requests.get(url), 200)


class Visitor(Stranger):
    def __init__(self, username: str, handler: WSGIHandler | None = None) -> None:
        super().__init__(handler)
        self.username, self.person = username, get_user_model().objects.get(username=username)
        client = Client()
        client.force_login(self.person)
        self.requests.cookies = client.cookies
        self.requests.cookies["csrftoken"] = CSRF

    def get_full_page(self, url: str, row_mark: str) -> None:
        if (rows := self.get(url).content.count(row_mark.encode())) != PAGE_ROWS:
            raise RuntimeError(f"{url} has {rows} rows.")

    def post(self, url: str, page: HttpResponse, /, **answers: object) -> HttpResponse:
        """Send the form that is on the page."""
        return self.submit(url, capability=capability_in(page.text), **answers)

    def submit(self, url: str, /, **answers: object) -> HttpResponse:
        request = self.requests.post(url, {"csrfmiddlewaretoken": CSRF, **answers})
        return send(self.handler, request, 302)


def capability_in(page: str) -> str:
    (token,) = re.findall(r'name="capability" value="([^"]+)"', page)
    return str(token)


def send(handler: WSGIHandler, request: Any, expected: int) -> HttpResponse:
    response = cast(HttpResponse, handler(request.environ, lambda *args: cast(Any, None)))
    if response.streaming:
        for _chunk in response:
            pass
    response.close()
    if response.status_code != expected:
        raise Unexpected(request.get_full_path(), response)
    return response
