from datetime import timedelta
from functools import partial

import pytest
import time_machine
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support import cast, make
from tests.support.accounts import (
    App,
    answer,
    codes_in,
    enrol,
    last_entry,
    signed_in_as,
    with_password,
)
from tests.support.desk import Desk, action_url, text
from tests.support.races import holding, in_background, wait_for_waiters
from workbench.journal.models import Entry
from workbench.people import invitations

pytestmark = pytest.mark.usefixtures("agency")

SET_UP = "/accounts/authenticator/"


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def require():
    settings.SIGN_IN_REQUIRES = frozenset({"totp"})


def test_a_password_is_not_enough_once_an_app_is_set_up():
    app = enrol("caseworker")
    client = with_password("caseworker", at="/accounts/login/?next=/reviews/")
    assert signed_in_as(client) is None

    assert answer(client, app.code(5)).page.status_code == 422
    assert answer(client, app.next_code()).page.request["PATH_INFO"] == "/reviews/"

    assert signed_in_as(client) == "caseworker"
    assert last_entry("account.enrol").actor == cast.person("caseworker")
    facts = last_entry("account.sign_in").facts["after"]
    assert facts == {"road": "password", "second_factor": "totp"}


def test_a_wrong_code_sets_nothing_up_and_keeps_the_key():
    client = Desk("caseworker").client
    app = App.scanning(client.get(SET_UP))
    wrong = client.post(SET_UP, {"code": app.code(5)})
    assert (wrong.status_code, App.scanning(wrong).key) == (422, app.key)
    assert not Authenticator.objects.exists()

    first, again = (client.post(SET_UP, {"code": app.code()}, follow=True) for _ in range(2))
    assert codes_in(first) == codes_in(again) != []
    assert Entry.objects.filter(action="account.enrol").count() == 1


@pytest.mark.parametrize("typed", ["{} {}", " {}-{} ", "{}{}"])
def test_a_code_is_taken_as_people_type_it(typed):
    code = enrol("caseworker").next_code()
    wide = code[3:].translate({ord(digit): 0xFF10 + int(digit) for digit in "0123456789"})
    assert signed_in_as(answer(with_password("caseworker"), typed.format(code[:3], wide)))


def test_no_code_works_twice():
    with time_machine.travel(timezone.now(), tick=False):
        app = enrol("caseworker")
        assert not signed_in_as(answer(with_password("caseworker"), app.code()))
        for code in (app.next_code(), app.recovery[0]):
            assert signed_in_as(answer(with_password("caseworker"), code))
            assert not signed_in_as(answer(with_password("caseworker"), code))
    assert last_entry("account.use_code").facts["after"] == {"recovery_codes": 9}


def test_of_two_who_send_one_recovery_code_at_once_one_gets_in():
    code = enrol("caseworker").recovery[0]
    clients = [with_password("caseworker") for _ in range(2)]
    with holding(cast.person("caseworker")):
        sent = []
        for waiting, client in enumerate(clients, 1):
            sent.append(in_background(partial(answer, client, code)))
            wait_for_waiters(waiting)
    assert sorted(each.result().page.status_code for each in sent) == [200, 422]


def test_guesses_are_limited_however_often_the_password_is_given():
    app = enrol("caseworker")
    for _ in range(5):
        answer(with_password("caseworker"), app.code(9))
    assert answer(with_password("caseworker"), app.recovery[0]).page.status_code == 429
    with later(minutes=6):
        assert signed_in_as(answer(with_password("caseworker"), app.recovery[0]))


def test_secrets_are_encrypted_and_outlive_a_new_secret_key():
    app, waiting = enrol("caseworker"), App.scanning(Desk("supervisor").get(SET_UP))
    stored = repr(
        [
            *Authenticator.objects.values_list("data"),
            *Entry.objects.values_list("detail"),
            *(session.get_decoded() for session in Session.objects.all()),
        ]
    )
    assert not [s for s in (app.key, waiting.key, *app.recovery) if s.replace(" ", "") in stored]
    settings.SECRET_KEY = "another" * 8
    assert signed_in_as(answer(with_password("caseworker"), app.next_code()))


def test_an_invitation_does_not_get_past_it():
    app = enrol("caseworker")
    client, new = Client(), "a different long password"
    url = reverse("invitation", args=[invitations.invite("caseworker")])
    assert client.post(url, {"password": new, "again": new}).status_code == 302
    assert not signed_in_as(with_password("caseworker", new, client=client))
    assert signed_in_as(answer(client, app.next_code()))


def test_someone_disabled_between_password_and_code_does_not_get_in():
    app = enrol("caseworker")
    client = with_password("caseworker")
    Desk("admin").do("person.disable", cast.person("caseworker"), reason="Left")
    assert not signed_in_as(answer(client, app.next_code()))
    assert last_entry("account.sign_in").actor == cast.person("admin")


def test_cancelling_leads_back_to_the_password():
    enrol("caseworker")
    page = with_password("caseworker").post("/accounts/login/code/", {"cancel": 1}, follow=True)
    assert "Username" in text(page)


def test_when_it_is_required_whoever_ends_a_pause_sets_one_up_on_the_way_in():
    release, earlier = make.pause(), Desk("release")
    require()
    assert not signed_in_as(earlier.client)
    client = with_password("release", at="/accounts/login/?next=/cutover/")
    app = App.scanning(client.page)
    assert not signed_in_as(client)
    assert client.get("/accounts/recovery-codes/").url.startswith("/accounts/login/")

    assert len(codes_in(answer(client, app.code()).page)) == 10

    assert 'href="/cutover/">Continue' in client.page.text
    assert client.get(release.get_absolute_url()).status_code == 200


def test_a_set_up_page_left_open_cannot_replace_the_app_that_its_owner_then_set_up():
    require()
    thief, owner = with_password("caseworker"), with_password("caseworker")
    theirs, own = App.scanning(thief.page), App.scanning(owner.page)
    answer(owner, own.code())
    assert not signed_in_as(answer(thief, theirs.code()))
    assert signed_in_as(answer(with_password("caseworker"), own.next_code()))


def test_moving_to_another_app_ends_the_first_and_its_codes():
    old, new = enrol("caseworker"), enrol("caseworker")
    for code in (old.next_code(), old.recovery[0]):
        assert not signed_in_as(answer(with_password("caseworker"), code))
    assert signed_in_as(answer(with_password("caseworker"), new.next_code()))


def test_setting_an_app_up_ends_every_session_but_the_one_that_did_it():
    elsewhere, here = with_password("caseworker"), with_password("caseworker")
    here.post(SET_UP, {"code": App.scanning(here.get(SET_UP)).code()})
    assert (signed_in_as(here), signed_in_as(elsewhere)) == ("caseworker", None)


def test_new_recovery_codes_end_the_old_ones():
    app, desk = enrol("caseworker"), Desk("caseworker")
    desk.do("account.renew_codes", desk.person)
    fresh = codes_in(desk.get("/accounts/recovery-codes/"))
    assert not signed_in_as(answer(with_password("caseworker"), app.recovery[0]))
    assert signed_in_as(answer(with_password("caseworker"), fresh[0]))


def test_it_can_be_removed_unless_it_is_required():
    require()
    enrol("caseworker")
    desk = Desk("caseworker")
    assert "Everyone here needs one" in desk.read(action_url("account.remove_factor", desk.person))
    settings.SIGN_IN_REQUIRES = frozenset()
    desk.do("account.remove_factor", desk.person)
    assert signed_in_as(with_password("caseworker"))


def test_changes_need_a_recent_sign_in():
    enrol("caseworker")
    desk = Desk("caseworker")
    forms = [desk.open(f"account.{code}", desk.person) for code in ("remove_factor", "renew_codes")]
    assert "Sign in again" not in desk.read("/accounts/")
    with later(minutes=11):
        assert "Sign in again" in desk.read("/accounts/")
        for page in (desk.get(SET_UP), desk.get("/accounts/recovery-codes/")):
            assert page.status_code == 403
        assert [form.send().status_code for form in forms] == [403, 403]


def test_an_administrators_reset_ends_the_factor_and_the_sessions_of_a_lost_phone():
    enrol("caseworker")
    enrol("admin")
    phone, admin = Desk("caseworker"), Desk("admin")
    assert "Reset the second factor" in admin.read(phone.person)
    assert admin.get(action_url("account.reset_factor", admin.person)).status_code == 403

    admin.do("account.reset_factor", phone.person, reason="Phone stolen")

    assert not signed_in_as(phone.client)
    assert signed_in_as(with_password("caseworker"))
    assert last_entry("account.reset_factor").facts["reason"] == "Phone stolen"


def test_the_host_can_reset_one_during_a_pause(processes):
    enrol("release")
    make.pause()
    assert "Nobody has" in processes.run("reset_factor", "nobody", "--reason", "Lost").stderr
    assert "is reset" in processes.run("reset_factor", "Release", "--reason", "Lost").stdout
    assert last_entry("account.reset_factor").facts["actor"] == "host"
    assert "Recent changes to your account" in text(with_password("release").page)
