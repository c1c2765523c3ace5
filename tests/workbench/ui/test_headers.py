from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from tests.support import make, snapshot
from tests.support.desk import Desk

FRAGMENT = {"HX-Request": "true", "HX-Target": "list"}

pytestmark = pytest.mark.usefixtures("agency")


def next_day():
    return time_machine.travel(timezone.now() + timedelta(hours=13))


def test_every_kind_of_response_forbids_inline_script_frames_and_caching():
    desk = Desk("supervisor")
    responses = [
        *(desk.get(url) for url in ("/reviews/", "/nowhere/", "/reviews/?export=csv")),
        *(Client().get(url) for url in ("/accounts/login/", "/reviews/")),
    ]
    for response in responses:
        allowed = response["Content-Security-Policy"]
        assert "default-src 'self'" in allowed
        assert "frame-ancestors 'none'" in allowed
        assert "unsafe" not in allowed
        assert "no-store" in response["Cache-Control"]
        assert response["X-Content-Type-Options"] == "nosniff"


def test_a_fragment_and_its_page_share_an_address_and_say_so_to_caches():
    desk = Desk("supervisor")
    page, fragment = desk.get("/reviews/"), desk.get("/reviews/", headers=FRAGMENT)
    assert ("<html" in page.text, "<html" in fragment.text) == (True, False)
    assert "HX-Request" in page["Vary"]
    assert "HX-Request" in fragment["Vary"]


def test_an_expired_session_leads_to_sign_in_and_back():
    desk = Desk("supervisor")
    with next_day():
        assert desk.get("/reviews/?tab=soon").url == "/accounts/login/?next=/reviews/%3Ftab%3Dsoon"


def test_an_expired_session_never_puts_the_sign_in_page_inside_a_fragment():
    desk = Desk("supervisor")
    headers = {**FRAGMENT, "HX-Current-URL": "http://testserver/reviews/?tab=soon"}
    with next_day():
        response = desk.get("/gate/", headers=headers)
    assert (response.status_code, response.content) == (200, b"")
    assert response["HX-Redirect"] == "/accounts/login/?next=%2Freviews%2F%3Ftab%3Dsoon"


def test_a_form_sent_after_the_session_expired_does_nothing():
    form = Desk("supervisor").open("review.approve", make.submitted())
    before = snapshot.business()
    with next_day():
        assert form.send().url.startswith("/accounts/login/")
    assert snapshot.business() == before
