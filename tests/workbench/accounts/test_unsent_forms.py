"""However a session ends, what was typed comes back to its writer and to nobody else."""

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.test import Client

from tests.support import make
from tests.support.accounts import with_password
from tests.support.answers import DONE, answer
from tests.support.desk import Desk, text
from tests.support.forms import filled_in, send_again
from workbench.authority.models import Capability, Person
from workbench.journal.models import Entry

NOTE = "Half a thought"


@pytest.fixture
def form(agency):
    return Desk("supervisor").open("review.approve", make.submitted())


def restore(client):
    Session.objects.all().delete()
    Capability.objects.all().delete()


def restore_on_a_new_machine(client):
    restore(client)
    settings.SECRET_KEY = "another key of at least thirty-two characters"


def sign_out(client):
    client.post("/accounts/logout/")


def clear_cookies(client):
    client.cookies.clear()


def sign_in_again(form, at="/accounts/login/"):
    return with_password("supervisor", at=at, client=form.desk.client).page


@pytest.mark.parametrize("end", [restore, restore_on_a_new_machine, sign_out, clear_cookies])
def test_the_form_comes_back_after_the_sign_in_and_can_be_sent(form, end):
    end(form.desk.client)
    page = sign_in_again(form, form.send(note=NOTE).url)
    assert filled_in(page)["note"] == [NOTE]
    assert not Entry.objects.filter(action="review.approve").exists()
    assert answer(send_again(form.desk, page)) == DONE


def test_after_a_restore_the_form_waits_through_the_pause(form):
    restore(form.desk.client)
    release = make.pause()
    page = sign_in_again(form, form.send(note=NOTE).url)
    assert filled_in(send_again(form.desk, page))["note"] == [NOTE]
    make.resume(release)

    page = send_again(form.desk, page)

    assert "restored from a backup" in text(page)
    assert answer(send_again(form.desk, page)) == DONE


def test_reloading_after_the_pause_still_gives_the_form_back(form):
    restore(form.desk.client)
    release = make.pause()
    sign_in_again(form, form.send(note=NOTE).url)
    make.resume(release)
    assert filled_in(form.desk.get(form.url))["note"] == [NOTE]


def test_a_bulk_form_keeps_its_rows_through_a_restore(agency):
    rows = make.agreements(2)
    desk = Desk("supervisor")
    page = desk.open("agreement.assign_many", rows=rows).page
    Capability.objects.all().delete()
    assert "2 rows are selected" in text(send_again(desk, page))


def test_a_csrf_token_that_changed_within_the_session_costs_nothing(form):
    client = form.desk.client
    client.handler.enforce_csrf_checks = True
    del client.cookies["csrftoken"]
    page = send_again(form.desk, form.page, note=NOTE)
    assert (page.status_code, filled_in(page)["note"]) == (403, [NOTE])
    assert answer(send_again(form.desk, page)) == DONE


def test_it_waits_for_its_writer_while_someone_else_uses_the_browser(form):
    client = form.desk.client
    sign_out(client)
    theirs = with_password("supervisor2", at=form.send(note=NOTE).url, client=client).page
    assert NOTE not in theirs.text
    sign_out(client)
    assert filled_in(sign_in_again(form))["note"] == [NOTE]


def test_a_form_sent_while_someone_else_is_signed_in_is_kept_for_its_writer(form):
    client = form.desk.client
    sign_out(client)
    with_password("supervisor2", client=client).handler.enforce_csrf_checks = True
    page = send_again(form.desk, form.page, note=NOTE)
    assert "Someone else opened this form" in text(page)
    assert NOTE not in page.text + client.get(form.url).text
    client.handler.enforce_csrf_checks = False
    sign_out(client)
    assert filled_in(sign_in_again(form))["note"] == [NOTE]


def test_it_is_not_given_to_whoever_has_the_same_id_after_a_restore(form):
    restore(form.desk.client)
    with make.past_the_guards():
        Person.objects.filter(username="supervisor").update(username="newcomer")
    page = with_password("newcomer", at=form.send(note=NOTE).url, client=form.desk.client).page
    assert filled_in(page)["note"] == [""]


def test_another_site_cannot_put_words_into_a_form(form):
    sent = {"capability": form.token, "note": NOTE}
    Session.objects.all().delete()
    Client().post(form.url, sent, headers={"Origin": "http://127.0.0.1:1"})
    assert not Session.objects.exists()


def test_a_request_that_shows_no_page_does_not_use_the_form_up(form):
    client = form.desk.client
    sign_out(client)
    form.send(note=NOTE, csrfmiddlewaretoken="of no more use")
    assert "of no more use" not in str(client.session["unsent"])
    with_password("supervisor", at="/accounts/login/?next=/", client=client)
    client.head(form.url)
    assert filled_in(client.get(form.url))["note"] == [NOTE]
