"""Each call of the hold API, one at a time. `holds` has the rate over real HTTP."""

import json
from collections import defaultdict
from collections.abc import Iterator
from time import perf_counter
from typing import Any
from uuid import uuid4

from django.core.handlers.wsgi import WSGIHandler
from django.test import RequestFactory
from django.urls import resolve

from benchmarks.results import Result, timed, untimed
from benchmarks.scale import scaled
from benchmarks.tour import routes
from benchmarks.visitor import send
from deliveries.clients.authentication import audience
from deliveries.hold_api.api import routes as urls
from deliveries.protocol import tokens, wire
from deliveries.protocol.wire import Operation, Scope
from workbench.authority.models import Person
from workbench.demo.payer import register

SIZE = "normal"
ROUNDS = scaled(100, trial=5)


class Caller:
    """Calls the API with a client for each scope, since no one client may hold them all."""

    def __init__(self) -> None:
        self.handler, self.requests = WSGIHandler(), RequestFactory(headers={"host": "localhost"})
        self.keys = {scope: _register(scope) for scope in Scope}
        self.times: dict[str, list[float]] = defaultdict(list)

    def command(self, operation: Operation, hold: str | None, fence: str = "", **body: str) -> Any:
        headers = wire.command_headers(uuid4().hex, bind_intent=fence or None)
        return self._call(operation.scope, "POST", operation.path(hold), json.dumps(body), headers)

    def read(self, path: str) -> Any:
        return self._call(Scope.EVIDENCE, "GET", path, "", {})

    def _call(
        self, scope: Scope, method: str, path: str, body: str, headers: dict[str, str]
    ) -> Any:
        token = tokens.sign(self.keys[scope], client=scope.value, audience=audience())
        headers = headers | {"Authorization": f"Bearer {token}"}
        request = self.requests.generic(method, path, body, "application/json", headers=headers)
        start = perf_counter()
        response = send(self.handler, request, 201 if path == Operation.CREATE.path() else 200)
        self.times[str(resolve(path, urls).url_name)].append((perf_counter() - start) * 1000)
        return json.loads(response.content)

    def create(self) -> str:
        details = {"payee": "Payee", "amount": "600", "currency": "USD"}
        return str(self.command(Operation.CREATE, None, reference=uuid4().hex, **details)["id"])


def _register(scope: Scope) -> str:
    key = tokens.new_private_key()
    register(
        Person.objects.get(username="admin"),
        name=scope.value,
        organization="benchmark",
        scopes=[scope],
        public_key=tokens.public_half(key),
        calls_a_minute=10**6,
    )
    return key


def measure() -> Iterator[Result]:
    caller = Caller()
    for _ in range(ROUNDS):
        hold, intent = caller.create(), uuid4().hex
        caller.command(Operation.BIND, hold, intent)
        caller.command(Operation.SETTLE, hold, intent=intent)
        caller.read(wire.evidence_path(hold))
        caller.command(Operation.RELEASE, caller.create())
        caller.read(f"{wire.ROOT}/gate")
    for name, times in caller.times.items():
        yield timed(name, times)
    for name in sorted(set(routes(urls.urlpatterns)) - caller.times.keys() - {"api-root"}):
        yield untimed(name, "This benchmark does not call it.")
