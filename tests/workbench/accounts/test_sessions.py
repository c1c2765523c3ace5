from datetime import timedelta

import pytest
import time_machine
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support import cast, make, snapshot
from tests.support.accounts import answer, enrol, signed_in_as, with_password
from tests.support.desk import Desk, Form, text, token_in
from workbench.journal.models import Entry

NOTE = "Half a thought about <b>Zoë</b>"
POLL = {"HX-Request": "true", "HX-Trigger": "gate", "HX-Target": "gate"}
SEARCH = {"HX-Request": "true", "HX-Target": "list"}


@pytest.fixture
def wait(agency):
    settings.IDLE_MINUTES = 30
    with time_machine.travel(timezone.now()) as clock:
        yield lambda minutes: clock.shift(timedelta(minutes=minutes))


@pytest.mark.parametrize(("headers", "stays"), [({}, True), (SEARCH, True), (POLL, False)])
def test_pages_and_searches_keep_a_session_and_polling_does_not(wait, headers, stays):
    desk = Desk("supervisor")
    wait(29)
    assert desk.get("/reviews/", headers=headers).status_code == 200
    wait(29)
    assert bool(signed_in_as(desk.client)) == stays


def test_no_activity_keeps_a_session_past_twelve_hours(wait):
    desk = Desk("supervisor")
    for _ in range(24):
        wait(29)
        assert desk.get("/accounts/authenticator/").status_code in (200, 403)
    wait(29)
    assert not signed_in_as(desk.client)


def test_an_idle_session_is_not_revived_by_another_sessions_cookie_or_a_new_sign_in(wait):
    desk = Desk("supervisor")
    stolen = desk.client.cookies["sessionid"].value
    wait(31)
    assert signed_in_as(with_password("supervisor", client=desk.client))
    desk.client.cookies["sessionid"] = stolen
    assert not signed_in_as(desk.client)


def test_activity_and_expiry_cost_no_query_and_need_no_writable_connection(wait):
    make.pause()
    desk, counts = Desk("supervisor"), []
    desk.read("/reviews/")
    with connection.cursor() as cursor:
        cursor.execute("SET default_transaction_read_only = on")
        try:
            for minutes in (0, 20, 20):
                wait(minutes)
                with CaptureQueriesContext(connection) as queries:
                    desk.read("/reviews/")
                counts.append(len(queries))
            wait(31)
            assert "Sign in" in text(desk.get("/reviews/", follow=True))
        finally:
            cursor.execute("RESET default_transaction_read_only")
    assert len(set(counts)) == 1


def test_a_socket_opens_for_an_active_session_and_not_for_an_idle_one(processes):
    url = processes.serve("web")
    with time_machine.travel(timezone.now() - timedelta(minutes=40)):
        idle, active = Desk("supervisor"), Desk("supervisor")
    active.get("/")

    def open_socket(desk):
        cookies = "; ".join(f"{name}={each.value}" for name, each in desk.client.cookies.items())
        address = f"{url.replace('http', 'ws')}/live/"
        with connect(address, origin=url, additional_headers={"Cookie": cookies}, proxy=None):
            pass

    open_socket(active)
    with pytest.raises(InvalidStatus):
        open_socket(idle)


def sent_too_late(wait, **answers):
    form = Desk("supervisor").open("review.approve", make.submitted())
    wait(31)
    return form, form.send(**answers).url


def test_a_note_survives_the_sign_in_and_is_sent_only_when_they_press_again(wait):
    app = enrol("supervisor")
    form, sign_in = sent_too_late(wait, note=NOTE, attachments=SimpleUploadedFile("a.txt", b"a"))
    client = form.desk.client
    assert "What you typed is kept" in text(client.get(sign_in))

    page = answer(with_password("supervisor", at=sign_in, client=client), app.code()).page

    assert "Half a thought about &lt;b&gt;Zoë" in page.text
    assert "Your session had ended" in text(page)
    assert not Entry.objects.filter(action="review.approve").exists()
    assert "Half a thought" not in client.get(form.url).text
    assert Form(form.desk, form.url, token_in(page), page).send(note=NOTE).status_code == 302


def test_a_note_survives_the_sign_in_when_they_had_asked_for_a_preview(wait):
    agreement = make.agreement()
    form = Desk("supervisor").open("agreement.suspend", agreement)
    form.url = reverse("notice_preview", args=["agreement.suspend", agreement.pk])
    wait(31)
    page = with_password("supervisor", at=form.send(note=NOTE).url, client=form.desk.client).page
    assert "Half a thought" in page.text


def test_whoever_else_signs_in_there_does_not_get_the_note(wait):
    form, sign_in = sent_too_late(wait, note=NOTE)
    page = with_password("supervisor2", at=sign_in, client=form.desk.client).page
    assert token_in(page)
    assert "Half a thought" not in page.text


def test_a_note_survives_a_sign_in_in_another_tab(wait):
    form = Desk("supervisor").open("review.approve", make.submitted())
    wait(31)
    client = with_password("supervisor", client=form.desk.client)
    client.handler.enforce_csrf_checks = True
    page = client.get(form.send(note=NOTE, csrfmiddlewaretoken="x" * 64).url)
    assert "Half a thought" in page.text


def test_no_password_and_nothing_of_a_strangers_is_kept(wait):
    desk = Desk("supervisor")
    form = desk.open("account.password", desk.person)
    stranger = Client()
    stranger.get("/accounts/login/")
    before = snapshot.contents()
    stranger.post(form.url, {"capability": "made up", "note": NOTE})
    assert snapshot.contents() == before
    wait(31)
    form.send(current=cast.PASSWORD, password="new", again="new")
    assert list(desk.client.session["unsent"][form.url]["typed"]) == ["capability"]


def test_an_old_hash_is_upgraded_at_sign_in_once_and_signs_nobody_out(agency):
    elsewhere, old = Desk("supervisor"), cast.person("supervisor").password
    make.pause()
    with_password("supervisor", "a wrong guess")
    assert cast.person("supervisor").password == old

    for _ in range(2):
        assert signed_in_as(with_password("supervisor"))

    assert cast.person("supervisor").password.startswith("md5$")  # The tests' preferred hash.
    assert Entry.objects.filter(action="account.rehash").count() == 1
    assert signed_in_as(elsewhere.client)
