import json

import pytest
from django.test import Client

from deliveries.hold_api.models import Receipt
from tests.support.holds import BODY, said

MALFORMED, INVALID = (400, "malformed"), (422, "invalid")
GOOD = json.dumps(BODY).encode()


def test_a_body_that_could_be_misread_is_refused_and_its_cause_is_named(creator):
    for body, answer, cause in [
        (GOOD + b" " * 65536, (413, "too-large"), "64 KB"),
        (b" " * 2_000_000, (413, "too-large"), "64 KB"),
        (b"[" * 17 + b"]" * 17, MALFORMED, "nested"),
        (b"[" * 60_000, MALFORMED, "nested"),
        (GOOD[:-1] + b', "amount": "1"}', MALFORMED, "'amount' appears twice"),
        (GOOD[:-1], MALFORMED, "not JSON"),
        (GOOD.decode().encode("utf-16"), MALFORMED, "UTF-8"),
        (GOOD[:-1] + b', "ttl_seconds": NaN}', MALFORMED, "NaN"),
        (GOOD[:-1] + b', "ttl_seconds": ' + b"9" * 5000 + b"}", MALFORMED, "digits"),
        (BODY | {"payee": "a\0b"}, MALFORMED, "NUL"),
        (BODY | {"notes": "\ud83d"}, MALFORMED, "surrogate"),
        (BODY | {"\udc00": 1}, MALFORMED, "surrogate"),
        (BODY | {"colour": "red"}, INVALID, "#/colour"),
        (BODY | {"amount": 1040.5}, INVALID, "#/amount"),
        (BODY | {"amount": "1\n"}, INVALID, "#/amount"),
        (BODY | {"amount": "0.00"}, INVALID, "above zero"),
        (BODY | {"amount": "1.005"}, INVALID, "2 decimal places"),
        (BODY | {"currency": "KRW"}, INVALID, "0 decimal places"),
        (BODY | {"ttl_seconds": True}, INVALID, "#/ttl_seconds"),
        (BODY | {"reference": ""}, INVALID, "#/reference"),
        (b"", INVALID, "#/payee"),
        ([], INVALID, "dictionary"),
    ]:
        response = creator.post("holds", body)
        assert (said(response), cause in response.text) == (answer, True), response.text

    assert not Receipt.objects.exists()
    assert said(creator.post("holds", GOOD.ljust(65536))) == (201, "live")


@pytest.mark.parametrize("key", ["", '""', '"open', "two words", "a,b", "é", "k" * 256])
def test_a_command_needs_one_plain_key(creator, key):
    assert said(creator.create(key)) == (400, "key-required")
    assert said(creator.create("k" * 255)) == (201, "live")


def test_a_bind_and_nothing_else_has_an_intent(creator, binder):
    hold = creator.hold()

    assert said(binder.bind(hold, None)) == (400, "bad-intent")
    assert said(creator.post(f"holds/{hold}/release", {}, intent="f")) == (400, "bad-intent")
    assert said(binder.post(f"holds/{hold}/bind", b"", intent="f")) == (200, "bound")


def test_a_body_of_another_type_is_refused(creator):
    response = creator.post("holds", BODY, headers={"Content-Type": "text/plain"})

    assert said(response) == (415, "unsupported-media-type")


@pytest.mark.parametrize(
    "path", ["/api/", "/api/v1/holds", "/api/v2/", "/api/v2/holds/", "/api/v2/holds/7/bind"]
)
def test_an_unknown_address_is_a_problem_too(path):
    assert said(Client().post(path)) == (404, "not-found")


@pytest.mark.parametrize(("path", "allowed"), [("holds", "POST"), ("openapi.json", "GET, HEAD")])
def test_a_wrong_method_is_a_problem_that_names_the_right_one(path, allowed):
    response = Client().delete(f"/api/v2/{path}")

    assert (said(response), response["Allow"]) == ((405, "method-not-allowed"), allowed)
