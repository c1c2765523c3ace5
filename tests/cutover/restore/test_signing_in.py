"""Until a restore's access is confirmed, only those whom the command line names get in."""

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from cutover.restore.models import ConfirmationKind
from tests.support import accounts, cast, holds, make
from tests.support.accounts import signed_in_as, with_password
from tests.support.desk import Desk, text
from tests.support.restores import VOUCHED, allow, confirm, restored
from workbench.accounts.models import Identity
from workbench.authority.models import Gate
from workbench.people import invitations

pytestmark = pytest.mark.usefixtures("agency")

SHUT_OUT = "only the people who are checking it can sign in"


def confirm_access(restore):
    allow(["admin"])
    confirm(restore, only=ConfirmationKind.ACCESS)


def test_a_password_lets_in_nobody_else_until_access_is_confirmed():
    restore = restored(allowed=["release"])
    refused = with_password("supervisor")
    assert (refused.page.status_code, SHUT_OUT in text(refused.page)) == (403, True)
    assert SHUT_OUT not in text(with_password("supervisor", "a wrong guess").page)
    assert signed_in_as(with_password("release")) == "release"
    confirm_access(restore)
    assert signed_in_as(refused) is None
    assert signed_in_as(with_password("supervisor")) == "supervisor"


def test_single_sign_on_neither_lets_in_nor_links_anybody_else(monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # The provider's, for plain loopback.
    with accounts.running_provider() as provider:
        accounts.configure(provider.url)
        provider.knows("linked", "supervisor@example.org")
        provider.knows("new", "caseworker@example.org")
        accounts.link("supervisor", "linked")
        restored(allowed=[])
        for subject in ("linked", "new"):
            client = provider.visit(subject)
            assert (SHUT_OUT in text(client.page), signed_in_as(client)) == (True, None)
        assert Identity.objects.count() == 1
        allow(["supervisor"])
        assert signed_in_as(provider.visit("linked")) == "supervisor"


def test_a_password_link_waits_unless_the_command_line_made_it(capsys):
    restore = restored(allowed=[])
    link = invitations.link(invitations.invite("supervisor"))
    assert Client().get(link).status_code == 403
    call_command("invite", "caseworker")
    assert Client().get(capsys.readouterr().out.strip()).status_code == 200
    confirm_access(restore)
    assert Client().get(link).status_code == 200


def test_a_session_opens_no_page_and_no_socket_for_anybody_else(processes):
    desk, url = Desk("supervisor"), processes.serve("web")
    headers = {"Cookie": f"sessionid={desk.client.cookies['sessionid'].value}"}

    def listen():
        address = f"{url.replace('http', 'ws')}/live/"
        with connect(address, origin=url, additional_headers=headers, proxy=None) as socket:
            socket.ping()

    listen()
    with make.past_the_guards():
        Gate.objects.update(allowed_people=[cast.person("admin").pk])
    with pytest.raises(InvalidStatus):
        listen()
    assert desk.get("/reviews/").status_code == 302


def test_a_service_client_is_told_only_that_the_workbench_is_paused():
    creator, binder = holds.creator(), holds.binder()
    hold = creator.create(key="first").json()["id"]
    restore = restored(allowed=[])
    for response in (creator.create(key="first"), binder.evidence(hold)):
        assert (response.status_code, response.has_header("Retry-After")) == (503, True)
    assert binder.get("gate").json()["paused"]
    confirm_access(restore)
    assert (creator.create(key="first").status_code, binder.evidence(hold).status_code) == (
        201,
        200,
    )


@pytest.mark.parametrize("role", [(), ("--administrator",)])
def test_the_command_line_can_always_appoint_someone_who_confirms(role):
    restore = restored(allowed=[])
    call_command("appoint", "stand.in", *role)
    Desk("stand.in").do("restore.confirm_access", restore, **VOUCHED)
    assert signed_in_as(with_password("supervisor")) == "supervisor"


def test_allow_names_people_only_while_it_is_needed_and_a_second_restore_starts_afresh(capsys):
    with pytest.raises(CommandError, match="all staff can sign in"):
        call_command("allow", "admin")
    restored(allowed=[])
    with pytest.raises(CommandError, match="Nobody has the username"):
        call_command("allow", "admin", "nobody")
    call_command("allow", "Finance", "release")
    assert "these can sign in: finance, release." in capsys.readouterr().out
    restored(allowed=[])
    assert signed_in_as(with_password("finance")) is None


def test_a_pause_lets_a_case_be_restricted_but_lets_nobody_new_in():
    agreement, desk = make.agreement(), Desk("supervisor")
    make.pause()
    desk.do("agreement.restrict", agreement)
    form = desk.open("agreement.restrict", agreement)
    assert "cannot be given access while" in text(form.send(people=[cast.person("supervisor2").pk]))
    assert Desk("supervisor2").get(agreement).status_code == 404
