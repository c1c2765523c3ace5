from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support import cast, make
from tests.support.answers import DONE, answer
from tests.support.desk import Desk, action_url, text
from tests.support.races import holding, in_background, wait_for_waiters
from workbench.authority.refusals import Conflict
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options
from workbench.people import invitations

NEW = "a different long password"

pytestmark = pytest.mark.usefixtures("agency")


def sign_in(username, password):
    return Client().post("/accounts/login/", {"login": username, "password": password})


def is_signed_in(response):
    return response.get("Location") == "/"


def invite(username="caseworker"):
    return reverse("invitation", args=[invitations.invite(username)])


def accept(url, password=NEW, again=None):
    return Client().post(url, {"password": password, "again": again or password})


def test_an_invitation_sets_a_password_once():
    url = invite()
    assert Client().get(url).status_code == 200
    assert accept(url).status_code == 302
    second = accept(url, "somebody else's password")
    assert second.status_code == 404
    assert "has been used or has expired" in text(second)
    assert is_signed_in(sign_in("caseworker", NEW))
    assert not is_signed_in(sign_in("caseworker", cast.PASSWORD))


def test_of_two_who_use_one_link_at_once_only_one_sets_the_password():
    url = invite()
    with holding(cast.person("caseworker")):
        sent = [in_background(partial(accept, url, f"{NEW} {n}")) for n in range(2)]
        wait_for_waiters(2)
    assert sorted(future.result().status_code for future in sent) == [302, 404]


def test_a_new_invitation_replaces_the_last_and_lasts_three_days():
    first, second = invite(), invite()
    assert Client().get(first).status_code == 404
    for hours, status in ((71, 200), (73, 404)):
        with time_machine.travel(timezone.now() + timedelta(hours=hours)):
            assert Client().get(second).status_code == status


@pytest.mark.parametrize(
    ("password", "again", "told"),
    [("short one", None, "too short"), (NEW, f"{NEW}!", "The two passwords do not match.")],
)
def test_a_bad_password_does_not_use_the_link_up(password, again, told):
    url = invite()
    response = accept(url, password, again)
    assert response.status_code == 422
    assert told in text(response)
    assert accept(url).status_code == 302


def test_imported_staff_have_no_password_until_they_are_invited():
    row = {"username": "New", "name": "New", "email": "new@example.org", "role": "finance"}
    import_rows("staff", [{**row, "office": "STATE"}], Options())
    assert not cast.person("new").has_usable_password()
    accept(invite("NEW"))
    assert is_signed_in(sign_in("New", NEW))


def test_five_wrong_passwords_lock_that_name_for_a_while_and_no_other():
    for name in ("caseworker", "Caseworker", "CASEWORKER", "caseworker ", "caseworker"):
        sign_in(name, "a wrong guess")
    assert "Too many failed" in text(sign_in("caseworker", cast.PASSWORD))
    assert is_signed_in(sign_in("supervisor", cast.PASSWORD))
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert is_signed_in(sign_in("caseworker", cast.PASSWORD))


def test_sign_in_does_not_tell_which_names_exist():
    assert text(sign_in("caseworker", "wrong")) == text(sign_in("nobody", "wrong"))


def test_sign_in_leads_only_to_our_own_pages():
    credentials = {"login": "caseworker", "password": cast.PASSWORD}
    assert Client().post("/accounts/login/?next=//example.org/", credentials).url == "/"


@pytest.mark.parametrize("path", ["/accounts/signup/", "/accounts/password/reset/", "/admin/"])
def test_there_is_no_other_way_in(path):
    assert Client().get(path).status_code == 404


def test_disabling_ends_sessions_sign_in_and_invitations_and_unassigns_cases():
    reference = str(make.agreement())
    desk, link, unassigned = Desk("caseworker"), invite(), "/reviews/?tab=unassigned"
    assert reference not in Desk("supervisor").read(unassigned)
    Desk("admin").do("person.disable", desk.person, reason="Left")
    assert desk.get("/reviews/").url.startswith("/accounts/login/")
    assert not is_signed_in(sign_in("caseworker", cast.PASSWORD))
    assert accept(link).status_code == 404
    with pytest.raises(Conflict, match="is disabled"):
        invite()
    assert reference in Desk("supervisor").read(unassigned)


@pytest.mark.parametrize("code", ["person.disable", "grant.revoke"])
def test_an_administrator_cannot_withdraw_their_own_access(code):
    desk = Desk("admin")
    assert desk.get(action_url(code, cast.person("admin2"))).status_code == 200
    assert desk.get(action_url(code, desk.person)).status_code == 403


def test_changing_a_password_needs_the_current_one_and_signs_out_everywhere():
    desk, elsewhere = Desk("caseworker"), Desk("caseworker")
    form = desk.open("account.password", desk.person)
    wrong = form.send(current="a wrong guess", password=NEW, again=NEW)
    assert answer(wrong) == (422, "invalid")
    assert NEW not in wrong.text
    assert answer(form.send(current=cast.PASSWORD, password=NEW, again=NEW)) == DONE
    assert elsewhere.get("/reviews/").url.startswith("/accounts/login/")
    assert is_signed_in(sign_in("caseworker", NEW))


def test_guesses_at_the_current_password_are_limited_for_the_account_and_for_a_while():
    desks, other = [Desk("caseworker"), Desk("caseworker")], Desk("supervisor")
    forms = [desk.open("account.password", desk.person) for desk in desks]
    right = {"current": cast.PASSWORD, "password": NEW, "again": NEW}
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for guess in range(5):
            wrong = forms[guess % 2].send(**right | {"current": f"guess {guess}"})
            assert answer(wrong) == (422, "invalid")

        assert answer(forms[0].send(**right)) == (429, "too-many-guesses")
        assert answer(other.open("account.password", other.person).send(**right)) == DONE
        clock.shift(timedelta(minutes=6))
        assert answer(forms[0].send(**right)) == DONE


def test_mistakes_in_the_new_password_are_not_counted_as_guesses():
    desk = Desk("caseworker")
    form = desk.open("account.password", desk.person)
    for _ in range(6):
        assert form.send(current=cast.PASSWORD, password=NEW, again="other").status_code == 422
    assert answer(form.send(current=cast.PASSWORD, password=NEW, again=NEW)) == DONE
