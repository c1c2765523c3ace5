"""An authenticator app, and a provider that we did not write."""

import re
import time
from base64 import b32decode
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.conf import settings
from django.test import Client
from oidc_provider_mock import run_server_in_thread

from tests.support import cast
from tests.support.desk import Desk
from workbench.accounts import store as accounts_store
from workbench.accounts.actions import own_account
from workbench.journal.models import Entry


class App:
    """Its codes are worked out by another library than the one that checks them."""

    def __init__(self, key):
        self.key = key.replace(" ", "")
        self.recovery = []

    @classmethod
    def scanning(cls, page):
        return cls(re.search(r'id="key">([^<]+)', page.text)[1])

    def code(self, steps=0):
        return TOTP(b32decode(self.key), 6, SHA1(), 30).generate(time.time() + 30 * steps).decode()

    def next_code(self):
        """The present one is spent by setting up, and this is accepted too."""
        return self.code(1)


def codes_in(page):
    return re.findall(r"<li><code>([\d ]+)<", page.text)


def enrol(username):
    client = Desk(username).client
    app = App.scanning(client.get("/accounts/authenticator/"))
    app.recovery = codes_in(
        client.post("/accounts/authenticator/", {"code": app.code()}, follow=True)
    )
    assert len(app.recovery) == 10
    return app


def with_password(username, password=cast.PASSWORD, *, at="/accounts/login/", client=None):
    """A browser that has sent the password, and may be asked for more."""
    client = client or Client()
    client.page = client.post(at, {"login": username, "password": password}, follow=True)
    return client


def answer(client, code):
    client.page = client.post(client.page.request["PATH_INFO"], {"code": code}, follow=True)
    return client


def signed_in_as(client):
    page = client.get("/accounts/")
    return page.wsgi_request.user.username if page.status_code == 200 else None


def last_entry(code):
    return Entry.objects.filter(action=code).latest("pk")


def configure(issuer="https://id.example.org"):
    settings.SINGLE_SIGN_ON = {
        "issuer": issuer,
        "client_id": "workbench",
        "secret": "the client's secret",
        "name": "Agency ID",
    }


def link(username, subject):
    with own_account("account.link", cast.person(username)) as (person, proof):
        accounts_store.link(person, subject=subject, linked_by="session", proof=proof)
    return cast.person(username)


class Provider:
    def __init__(self, url):
        self.url = url
        self.environment = {
            "WORKBENCH_OIDC_ISSUER": url,
            "WORKBENCH_OIDC_CLIENT_ID": "workbench",
            "WORKBENCH_OIDC_CLIENT_SECRET": "the client's secret",
            "WORKBENCH_OIDC_NAME": "Agency ID",
        }

    def knows(self, subject, email=None, *, verified=True, **claims):
        address = {"email": email, "email_verified": verified} if email else {}
        requests.put(f"{self.url}/users/{subject}", json=address | claims).raise_for_status()

    def authorize(self, url, **form):
        """The person answers the provider's page. Gives the path that it sends them back to."""
        assert url.startswith(self.url), url
        back = requests.post(url, form, allow_redirects=False).headers["Location"]
        return urlsplit(back)._replace(scheme="", netloc="").geturl()

    def visit(self, subject, *, client=None, start="/accounts/sso/"):
        client = client or Client(SERVER_NAME="localhost")
        client.page = client.get(self.authorize(client.get(start).url, sub=subject), follow=True)
        return client


@contextmanager
def running_provider():
    with run_server_in_thread(require_nonce=True) as server:
        yield Provider(f"http://localhost:{server.server_port}")
