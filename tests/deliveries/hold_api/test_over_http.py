"""Against real servers on loopback."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import schemathesis
from django.test import Client
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode, checks

from deliveries.clients.authentication import audience
from deliveries.clients.models import Meter
from deliveries.hold_api.models import Hold
from deliveries.protocol import wire
from deliveries.protocol.problems import ProblemKind
from tests.support import holds
from tests.support.holds import BODY
from tests.support.processes import ROOT

GUIDE = (ROOT / "docs/reference/api.md").read_text()


def status_of(url, method, path, **request):
    server = HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        server.request(method, path, **request)
        return server.getresponse().status
    finally:
        server.close()


def test_the_guides_client_pays_once_however_often_it_is_run(creator, binder, processes, tmp_path):
    (program,) = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
    (tmp_path / "pay.py").write_text(program)
    for each in (creator, binder):
        (tmp_path / f"{each.client.name}.pem").write_text(each.private_key)
    command = [sys.executable, "pay.py", processes.serve("web"), audience()]

    printed = [subprocess.check_output(command, cwd=tmp_path, text=True) for _ in range(2)]

    assert printed == ["committed\n"] * 2
    assert Hold.objects.get().state == "bound"


def test_a_chunked_body_is_read_and_limited_like_any_other(creator, processes):
    url = processes.serve("web")

    def status(*chunks):
        headers = creator.authorization() | wire.command_headers("k")
        return status_of(url, "POST", "/api/v2/holds", body=iter(chunks), headers=headers)

    body = json.dumps(BODY).encode()
    assert status(body, b" " * 65536) == 413
    assert status(body[:9], body[9:]) == 201


def test_partners_that_stall_while_sending_hold_up_nobody(creator, processes, settings):
    url = processes.serve("web")
    headers = creator.authorization() | wire.command_headers("k") | {"Content-Length": "100"}
    with ExitStack() as stalled:
        for _ in range(settings.API_THREADS + 1):
            partner = stalled.enter_context(closing(HTTPConnection(urlsplit(url).netloc)))
            partner.request("POST", "/api/v2/holds", body=b"{", headers=headers)

        assert status_of(url, "GET", "/api/v2/gate", headers=creator.authorization()) == 200
    assert not Hold.objects.exists()


def test_a_rate_holds_across_processes(processes):
    slow = holds.creator(calls_a_minute=1)
    urls = [processes.serve("web") for _ in range(2)]

    def call(url):
        status = status_of(url, "GET", "/api/v2/gate", headers=slow.authorization())
        return status, Meter.objects.get().minute

    while True:
        (_, minute), (second, same_minute) = map(call, urls)
        if minute == same_minute:
            break
    assert second == 429


def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(creator, binder, processes):
    url = processes.serve("web")
    schema = schemathesis.openapi.from_url(f"{url}/api/v2/openapi.json")
    schema.validate()
    checks.load_all_checks()
    wanted = [
        checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    statuses = set()

    def explore(operation, mode):
        program = creator if operation.path.endswith(("holds", "release")) else binder
        hold = creator.hold(reference=f"{operation.label} {mode}")

        @settings(max_examples=25, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def call(case):
            if case.path_parameters:
                case.path_parameters["hold_id"] = hold
            response = case.call_and_validate(headers=program.authorization(), checks=wanted)
            statuses.add(response.status_code)

        call()

    for found in schema.get_all_operations():
        explore(operation := found.ok(), GenerationMode.POSITIVE)
        if operation.method.upper() == "POST":
            explore(operation, GenerationMode.NEGATIVE)

    assert statuses >= {200, 201, 400, 409}


def test_the_reference_page_needs_no_script_or_other_host_and_explains_every_problem():
    response = Client().get("/api/v2/docs")

    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert not re.search(r"<script|style=|//", response.text)
    for kind in ProblemKind:
        assert f'id="{kind.slug}"' in response.text
        assert f"`{kind.slug}`" in GUIDE
