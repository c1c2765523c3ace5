from copy import deepcopy

import pytest
from django.test import Client
from django.urls import resolve

from tests import matrix
from tests.support import cast, crawl, make, snapshot
from tests.support.desk import Desk, Form, action_url, text, token_in
from workbench.authority import capabilities
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import Actor
from workbench.authority.forms import FormAction
from workbench.authority.models import Case, Gate
from workbench.journal.models import REFUSED, Entry

matrix.load()

pytestmark = pytest.mark.usefixtures("agency")


def forced_form(desk, code, attempt):
    """A form with a real capability, as if it had been opened while they still had authority."""
    access = AccessContext.of(Actor.of(desk.person, session=desk.client.session.session_key))
    subject, rows = fresh(attempt.subject), [fresh(row) for row in attempt.rows]
    token = capabilities.issue(access, ACTIONS[code], subject, rows)
    return Form(desk, action_url(code, subject), token, None)


def signed_in(username):
    return Desk(username, journaled=False)


def assert_done_by(desk, *, since):
    """A refusal is journaled too, and a bulk action answers 302 even if it refuses every row."""
    entries = Entry.objects.filter(pk__gt=since)
    assert {entry.actor for entry in entries} == {desk.person}
    assert REFUSED not in {entry.action for entry in entries}


def fresh(record):
    return record and type(record).objects.get(pk=record.pk)


def body(response):
    return crawl.readable(response)


def test_every_url_is_in_the_matrix():
    every = list(crawl.routes())
    of_actions = {"do", "bulk_report"}
    assert {route.name for route in every} == {*matrix.PAGES, *matrix.PUBLIC, *of_actions}
    unguarded = {r.name for r in every if not getattr(r.callback, "login_required", True)}
    assert unguarded == {*matrix.PUBLIC, "account_logout"}  # That one checks for itself.


def test_every_action_is_in_the_matrix():
    with_form = {code for code, action in ACTIONS.items() if isinstance(action, FormAction)}
    assert with_form == set(matrix.ACTIONS)
    assert set(ACTIONS) - with_form == matrix.WITHOUT_FORM


@pytest.mark.parametrize("name", sorted(matrix.PAGES))
def test_a_page_opens_for_exactly_those_listed_and_shows_outsiders_no_case(name):
    set_up, open_to = matrix.PAGES[name]
    url = set_up()
    assert resolve(url.partition("?")[0]).url_name == name
    assert Client().get(url).url.startswith("/accounts/login/")
    private = [*Case.objects.values_list("reference", "subject")]

    for username in sorted(cast.EVERYONE):
        response = signed_in(username).get(url)
        assert response.status_code in ([200] if username in open_to else [403, 404]), username
        if username not in cast.READERS:
            page = body(response)
            assert not [word for words in private for word in words if word in page], username


@pytest.mark.parametrize("name", sorted(matrix.PAGES))
def test_a_page_shows_a_restricted_case_only_to_those_let_in(name):
    set_up, open_to = matrix.PAGES[name]
    url = set_up()
    cases = list(Case.objects.all())
    for case in cases:
        make.restrict(case.agreement, to=["supervisor"])

    for username in sorted(open_to - cast.AUDITORS - {"supervisor"}):
        page = body(signed_in(username).get(url))
        assert not [case for case in cases if case.reference in page or case.subject in page]


@pytest.mark.parametrize("name", sorted(matrix.PAGES))
def test_a_page_reads_during_a_pause_and_changes_nothing(name):
    set_up, open_to = matrix.PAGES[name]
    url = set_up()
    make.pause("Moving house")
    desk = signed_in(min(open_to))
    before = snapshot.business(journal=False)

    response = desk.get(url)

    assert response.status_code == 200
    if response.get("Content-Type").startswith("text/html") and "Sign out" in response.text:
        assert "Moving house" in text(response)
    assert snapshot.business(journal=False) == before


@pytest.mark.parametrize("code", sorted(matrix.ACTIONS))
def test_a_request_that_succeeds_for_someone_listed_is_refused_to_everyone_else(code):
    set_up, allowed, _during_pause = matrix.ACTIONS[code]
    attempt = set_up()
    desks = [signed_in(username) for username in sorted(cast.EVERYONE - allowed)]
    before = snapshot.business(journal=False)

    for desk in desks:
        response = forced_form(desk, code, attempt).send(**deepcopy(attempt.answers))
        if not attempt.rows:  # A bulk action answers row by row.
            assert response.status_code in (403, 404), (desk.person, text(response))
            assert not token_in(desk.get(action_url(code, attempt.subject))), desk.person

    assert snapshot.business(journal=False) == before
    # Otherwise the refusals might be for a fault in the request, and not for who sent it.
    listed, last = signed_in(min(allowed)), Entry.objects.latest("pk").pk
    response = forced_form(listed, code, attempt).send(**attempt.answers)
    assert response.status_code == 302, text(response)
    assert_done_by(listed, since=last)


@pytest.mark.parametrize("code", sorted(matrix.ACTIONS))
def test_an_action_succeeds_for_everyone_listed_and_is_journalled_as_theirs(code):
    set_up, allowed, _during_pause = matrix.ACTIONS[code]
    for username in sorted(allowed):
        snapshot.restore()
        attempt, desk = set_up(), signed_in(username)
        last = Entry.objects.latest("pk").pk

        desk.do(code, attempt.subject, rows=attempt.rows, **attempt.answers)

        assert_done_by(desk, since=last)


@pytest.mark.parametrize("code", sorted(matrix.ACTIONS))
def test_a_pause_refuses_an_action_unless_it_is_listed_as_admitted(code):
    set_up, allowed, during_pause = matrix.ACTIONS[code]
    attempt = set_up()
    if not Gate.objects.get().paused:
        make.pause()
    form = forced_form(signed_in(min(allowed)), code, attempt)
    before, last = snapshot.business(), Entry.objects.latest("pk").pk

    response = form.send(**attempt.answers)

    assert response.status_code == (302 if during_pause else 503), text(response)
    assert (snapshot.business() == before) != during_pause
    # A further effect that is not itself admitted would stop the pause from resuming.
    since = Entry.objects.filter(pk__gt=last)
    assert all(ACTIONS[entry.facts["proof"]].allowed_during_pause for entry in since)
