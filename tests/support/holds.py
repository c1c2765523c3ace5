"""A partner's program, calling the API through the real HTTP handler."""

import json
from uuid import uuid4

from django.test import Client

from deliveries.clients.authentication import audience
from deliveries.protocol import tokens
from tests.support import cast
from workbench.demo.payer import register

BODY = {"reference": "R-1/March", "payee": "Payee One", "amount": "1040.50", "currency": "USD"}


class Program:
    def __init__(self, name, *scopes, organization="partner", **options):
        self.private_key = tokens.new_private_key()
        self.client = register(
            cast.person("admin"),
            name=name,
            organization=organization,
            scopes=[f"hold.{scope}" for scope in scopes],
            public_key=tokens.public_half(self.private_key),
            **options,
        )

    def authorization(self):
        token = tokens.sign(self.private_key, client=self.client.name, audience=audience())
        return {"Authorization": f"Bearer {token}"}

    def get(self, path):
        return Client().get(f"/api/v2/{path}", headers=self.authorization())

    def post(self, path, body, *, key=None, version="2.0", intent=None, headers=None):
        sent = {
            **self.authorization(),
            "Idempotency-Key": str(uuid4()) if key is None else key,
            "Scheduling-Protocol-Version": version,
            "Scheduling-Bind-Intent": intent,
            **(headers or {}),
        }
        return Client(enforce_csrf_checks=True).post(
            f"/api/v2/{path}",
            body if isinstance(body, bytes) else json.dumps(body),
            content_type="application/json",
            headers={name: value for name, value in sent.items() if value is not None},
        )

    def create(self, key=None, **fields):
        return self.post("holds", BODY | fields, key=key)

    def hold(self, **fields):
        response = self.create(**fields)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def release(self, hold, key=None):
        return self.post(f"holds/{hold}/release", {}, key=key)

    def bind(self, hold, intent="fence-1", key=None):
        return self.post(f"holds/{hold}/bind", {}, key=key, intent=intent)

    def settle(self, hold, intent="fence-1", key=None):
        return self.post(f"holds/{hold}/settle", {"intent": intent}, key=key)

    def evidence(self, hold):
        return self.get(f"holds/{hold}/evidence")


def creator(name="creator", **options):
    return Program(name, "create", **options)


def binder(name="binder", **options):
    return Program(name, "bind", "evidence", "settle", **options)


def said(response):
    """The status, and the problem, the settlement or the hold's state."""
    body = json.loads(response.content)
    if response.status_code < 400:
        return response.status_code, body.get("outcome") or body.get("state")
    assert response.headers["Content-Type"] == "application/problem+json"
    assert body["status"] == response.status_code
    return response.status_code, body["type"].removeprefix("/api/v2/docs#")
