"""A signed-in person, acting through the real HTTP handler."""

import html
import re
from dataclasses import dataclass
from importlib import import_module

from django.conf import settings
from django.contrib import auth
from django.test import Client
from django.urls import reverse
from django.utils.html import strip_tags

from tests.support import cast
from workbench.ui import sessions


def text(response):
    """What the page says, without its markup."""
    return " ".join(html.unescape(strip_tags(response.text)).split())


def token_in(response):
    found = re.search(r'name="capability" value="([^"]+)"', response.text)
    return found and found[1]


def records_in(response):
    return [int(pk) for pk in re.findall(r'data-record="(\d+)"', response.text)]


def action_url(code, subject=None):
    return reverse("do", args=[code, subject.pk if subject else 0])


def new_session(person):
    """Return the key of a new session in which the person is signed in."""
    session = import_module(settings.SESSION_ENGINE).SessionStore()
    session[auth.SESSION_KEY] = str(person.pk)
    session[auth.BACKEND_SESSION_KEY] = settings.AUTHENTICATION_BACKENDS[0]
    session[auth.HASH_SESSION_KEY] = person.get_session_auth_hash()
    sessions.begin(session)
    session.create()
    return session.session_key


@dataclass
class Form:
    desk: "Desk"
    url: str
    token: str
    page: object

    def send(self, **answers):
        return self.desk.client.post(self.url, {"capability": self.token, **answers})


class Desk:
    def __init__(self, username, *, journaled=True):
        """A sign-in that is not journaled is much quicker, for tests that go through everyone."""
        self.person = cast.person(username)
        self.client = Client()
        if journaled:
            self.client.force_login(self.person)
        else:
            self.client.cookies[settings.SESSION_COOKIE_NAME] = new_session(self.person)

    def get(self, url, **options):
        return self.client.get(url if isinstance(url, str) else url.get_absolute_url(), **options)

    def read(self, url):
        response = self.get(url)
        assert response.status_code == 200, text(response)
        return text(response)

    def open(self, code, subject=None, *, rows=()):
        url = action_url(code, subject)
        page = self.client.get(url, {"ids": [row.pk for row in rows]})
        assert token_in(page), text(page)
        return Form(self, url, token_in(page), page)

    def do(self, code, subject=None, /, *, rows=(), **answers):
        """Take the action, which must succeed, and give the text of the page that follows."""
        response = self.open(code, subject, rows=rows).send(**answers)
        assert response.status_code == 302, text(response)
        return text(self.get(response.url, follow=True))
