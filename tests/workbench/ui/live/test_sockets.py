"""Who is told what over a real socket, from a real web process."""

import json
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support import cast, make
from tests.support.desk import Desk
from tests.support.processes import free_port
from tests.support.races import PATIENCE_SECONDS, other_connection, wait_until
from workbench.authority import hints
from workbench.people.queries import grants_of
from workbench.ui.live.consumers import SIGNED_OUT

LISTENERS = "FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND state = 'idle'"


@pytest.fixture
def url(processes):
    url = processes.serve("web")
    with other_connection() as other:
        other.autocommit = True
        wait_until(lambda: other.execute(f"SELECT {LISTENERS}").rowcount)
    return url


@pytest.fixture
def listen(url):
    with ExitStack() as sockets:

        def listen(desk, origin=url, query=""):
            session = desk.client.cookies["sessionid"].value if desk else ""
            opened = connect(
                f"{url.replace('http', 'ws')}/live/{query}",
                origin=origin,
                additional_headers={"Cookie": f"sessionid={session}"},
                open_timeout=PATIENCE_SECONDS,
                proxy=None,
            )
            return sockets.enter_context(opened)

        yield listen


def heard(socket):
    """Every topic so far. Hints keep their order, so one more marks the end."""
    hints.send([hints.Hint("end")])
    return until_end(socket)


def until_end(socket):
    topics = set()
    while "end" not in topics:
        topics.update(json.loads(socket.recv(PATIENCE_SECONDS)))
    return topics - {"end"}


def closing_code(socket):
    try:
        while True:
            socket.recv(PATIENCE_SECONDS)
    except ConnectionClosed as closed:
        return closed.rcvd.code


def test_only_the_workbenchs_own_signed_in_pages_may_connect(listen, url):
    desk = Desk("supervisor")
    assert heard(listen(desk)) <= {"*"}
    others = ["https://elsewhere.example.org", f"http://127.0.0.1:{free_port()}", "null", None]
    for who, origin in [(None, url), *((desk, origin) for origin in others)]:
        with pytest.raises(InvalidStatus, match="403"):
            listen(who, origin)


def test_nobody_hears_of_a_case_that_they_may_not_see(listen):
    ordinary, restricted = make.agreements(2)
    make.restrict(restricted, to=["caseworker", "supervisor2"])
    desks = {name: Desk(name) for name in ("supervisor", "supervisor2", "outsider", "admin")}
    sockets = {name: listen(desk) for name, desk in desks.items()}

    def told_of(agreement):
        make.submitted(agreement)
        hints.send([hints.Hint("end")])
        return {name for name, socket in sockets.items() if until_end(socket) - {"*"}}

    assert told_of(restricted) == {"supervisor2"}
    assert told_of(ordinary) == {"supervisor", "supervisor2"}


def test_a_page_is_told_what_changed_before_its_socket_opened(listen):
    (agreement,) = make.agreements(1)
    earlier = listen(Desk("supervisor"))
    make.submitted(agreement)
    assert "review" in heard(earlier)

    assert "review" in heard(listen(Desk("supervisor"), query="?age=600000"))
    assert "review" not in heard(listen(Desk("outsider"), query="?age=600000"))
    assert "review" not in heard(listen(Desk("supervisor"), query="?age=soon"))


def test_a_pause_sends_its_banner_in_the_pages_language_with_the_reason_as_text(listen):
    sockets = [listen(Desk("caseworker"), query=f"?language={code}") for code in ("en", "ko")]
    Desk("release").do("cutover.pause", reason="<b>Moving</b> day")

    def banner(socket):
        while not isinstance(said := json.loads(socket.recv(PATIENCE_SECONDS)), dict):
            pass
        return said["banner"]

    english, korean = map(banner, sockets)
    assert "The workbench is paused." in english
    assert "The workbench is paused." not in korean
    assert all("&lt;b&gt;Moving&lt;/b&gt; day" in each for each in (english, korean))


def test_pages_are_told_to_refresh_everything_when_hints_may_have_been_missed(listen):
    socket = listen(Desk("supervisor"))
    heard(socket)
    with other_connection() as other:
        other.execute(f"SELECT pg_terminate_backend(pid) {LISTENERS}")
    assert json.loads(socket.recv(PATIENCE_SECONDS)) == ["*"]
    make.submitted()
    assert "review" in heard(socket)


def test_signing_out_closes_that_sessions_socket_and_no_other(listen):
    here, elsewhere = Desk("supervisor"), Desk("supervisor")
    closing, staying = listen(here), listen(elsewhere)
    here.client.post("/accounts/logout/")
    assert closing_code(closing) == SIGNED_OUT
    make.submitted()
    assert "review" in heard(staying)


def test_disabling_an_account_closes_its_socket(listen):
    socket = listen(Desk("supervisor"))
    Desk("admin").do("person.disable", cast.person("supervisor"), reason="They left.")
    assert closing_code(socket) == SIGNED_OUT


def test_a_revocation_narrows_a_socket_and_the_last_one_closes_it(listen):
    dual, admin = Desk("dual"), Desk("admin")
    socket = listen(dual)
    make.submitted()
    assert "review" in heard(socket)

    def revoke(role):
        held = grants_of(dual.person).get(permission__codename=role)
        admin.do("grant.revoke", dual.person, grant=held.pk, reason="They moved.")

    revoke("auditor")
    assert "*" in heard(socket)
    make.submitted()
    assert "review" not in heard(socket)
    revoke("supervisor")
    assert closing_code(socket) == SIGNED_OUT
