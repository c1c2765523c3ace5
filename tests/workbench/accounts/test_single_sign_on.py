import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from allauth.socialaccount.models import SocialAccount, SocialToken
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.test import Client

from tests.support import accounts, cast, make, snapshot
from tests.support.accounts import App, answer, enrol, last_entry, signed_in_as, with_password
from tests.support.desk import Desk, action_url, records_in, text
from tests.support.processes import free_port
from workbench.accounts.adapters import Claims
from workbench.accounts.models import Identity
from workbench.authority.models import OfficeGrant, Person
from workbench.people import invitations

ADDRESS = "caseworker@example.org"


def set_email(username, email):
    with make.past_the_guards():
        Person.objects.filter(username=username).update(email=email)


def password_form():
    return action_url("account.password", cast.person("caseworker"))


def link_in(page):
    return html.unescape(re.search(r'href="(/accounts/sso/[^"]+)"', page.text)[1])


def test_a_verified_address_links_the_first_sign_in_and_no_claim_gives_anything(provider):
    provider.knows("u-1", "CaseWorker@Example.org", name="Root", roles=["administrator"])
    people, grants = (
        list(Person.objects.values("name", "email").order_by("pk")),
        OfficeGrant.objects.count(),
    )
    make.pause()

    client = provider.visit("u-1", start=link_in(Client().get("/accounts/login/?next=/reviews/")))

    assert client.page.request["PATH_INFO"] == "/reviews/"
    assert signed_in_as(client) == "caseworker"
    assert list(Person.objects.values("name", "email").order_by("pk")) == people
    assert OfficeGrant.objects.count() == grants
    assert last_entry("account.link").facts["after"] == {
        "provider": provider.url,
        "provider_subject": "u-1",
        "linked_by": "email",
    }
    assert last_entry("account.sign_in").facts["after"] == {"road": "oidc"}
    assert not SocialAccount.objects.exists()
    assert not SocialToken.objects.exists()


@pytest.mark.parametrize(
    ("email", "verified", "others"),
    [
        (ADDRESS, False, {}),
        (ADDRESS, "false", {}),
        (ADDRESS, None, {}),
        ("stranger@example.org", True, {}),
        (None, True, {"supervisor": ""}),
        ("ca\u017feworker@example.org", True, {}),
        (ADDRESS, True, {"supervisor": ADDRESS.upper()}),
    ],
    ids=["unverified", "in words", "unsaid", "unknown", "none", "look-alike", "shared"],
)
def test_no_other_address_links_or_creates_an_account(provider, email, verified, others):
    provider.knows("u-1", email, verified=verified, preferred_username="caseworker")
    for username, theirs in others.items():
        set_email(username, theirs)
    before = snapshot.business()

    client = provider.visit("u-1")

    assert client.page.status_code == 403
    assert "not linked to an account here" in text(client.page)
    assert not signed_in_as(client)
    assert snapshot.business() == before


def test_once_linked_the_subject_is_the_identity(provider):
    accounts.link("caseworker", "u-1")
    provider.knows("u-1", "admin@example.org")
    provider.knows("u-2", ADDRESS)
    assert signed_in_as(provider.visit("u-1")) == "caseworker"
    assert not signed_in_as(provider.visit("u-2"))


def test_a_subject_from_an_earlier_issuer_is_nobody(provider):
    accounts.configure("https://earlier.example.org")
    accounts.link("admin", "u-1")
    accounts.configure(provider.url)
    provider.knows("u-1", ADDRESS)
    assert signed_in_as(provider.visit("u-1")) == "caseworker"


@pytest.mark.parametrize("is_linked", [True, False])
def test_a_disabled_person_cannot_sign_in(provider, is_linked):
    provider.knows("u-1", ADDRESS)
    if is_linked:
        assert signed_in_as(provider.visit("u-1"))
    Desk("admin").do("person.disable", cast.person("caseworker"), reason="Left")
    before = snapshot.business()
    client = provider.visit("u-1")
    assert "is disabled" in text(client.page)
    assert not signed_in_as(client)
    assert snapshot.business() == before


def test_a_person_links_from_their_account_whatever_the_address(provider):
    provider.knows("u-1")
    desk, other = Desk("caseworker"), Desk("supervisor")
    start = link_in(desk.get("/accounts/"))
    assert other.get(start).url == "/"

    assert "Linked to Agency ID" in text(
        provider.visit("u-1", client=desk.client, start=start).page
    )

    assert signed_in_as(provider.visit("u-1")) == "caseworker"
    taken = provider.visit("u-1", client=other.client, start=link_in(other.get("/accounts/")))
    assert (taken.page.status_code, Identity.objects.count()) == (409, 1)


def test_an_invitation_links_once_and_does_not_get_past_a_second_factor(provider):
    app = enrol("caseworker")
    start = f"/accounts/sso/?invitation={invitations.invite('caseworker')}"
    rival = Client()
    rivals_way_back = provider.authorize(rival.get(start).url, sub="u-2")

    client = provider.visit("u-1", start=start)

    assert not signed_in_as(client)
    assert signed_in_as(answer(client, app.next_code())) == "caseworker"
    assert "has been used" in text(rival.get(rivals_way_back))
    assert Client().get(start).status_code == 404


def test_an_invitation_that_links_ends_the_old_password_and_sessions_as_any_other_does(provider):
    owner = with_password("caseworker")
    client = provider.visit(
        "u-1", start=f"/accounts/sso/?invitation={invitations.invite('caseworker')}"
    )

    assert (signed_in_as(client), signed_in_as(owner)) == ("caseworker", None)
    assert not signed_in_as(with_password("caseworker"))
    assert "You have no password" in Desk("caseworker").read(password_form())


def test_unlinking_ends_sessions_and_only_a_new_identity_is_linked_by_address(provider):
    for subject in ("u-1", "u-2"):
        provider.knows(subject, ADDRESS)
    client = provider.visit("u-1")
    Desk("admin").do("account.unlink", cast.person("caseworker"), reason="The wrong person")
    assert not signed_in_as(client)
    assert not signed_in_as(provider.visit("u-1"))
    assert signed_in_as(provider.visit("u-2")) == "caseworker"


def test_when_it_is_required_no_password_or_earlier_session_works(provider):
    provider.knows("u-1", ADDRESS)
    earlier = with_password("caseworker")
    assert signed_in_as(earlier)
    settings.SIGN_IN_REQUIRES = frozenset({"oidc", "totp"})

    assert not signed_in_as(earlier)
    assert "Passwords are not used here" in text(with_password("caseworker").page)
    assert "Username" not in text(Client().get("/accounts/login/"))
    client = provider.visit("u-1")
    assert not signed_in_as(client)
    assert signed_in_as(answer(client, App.scanning(client.page).code()))


@pytest.mark.parametrize("has_app", [True, False])
def test_a_password_that_was_given_before_it_was_required_gets_no_further(provider, has_app):
    app = has_app and enrol("caseworker")
    settings.SIGN_IN_REQUIRES = frozenset({"totp"})
    waiting = with_password("caseworker")
    settings.SIGN_IN_REQUIRES = frozenset({"oidc", "totp"})
    assert not signed_in_as(answer(waiting, (app or App.scanning(waiting.page)).next_code()))


def test_when_it_is_required_no_password_is_set(provider):
    settings.SIGN_IN_REQUIRES = frozenset({"oidc"})
    token, typed = invitations.invite("caseworker"), dict.fromkeys(("password", "again"), "q7 " * 6)
    assert "not used here" in text(Client().post(f"/accounts/invitation/{token}/", typed))
    assert "not used here" in Desk("caseworker").read(password_form())
    assert signed_in_as(provider.visit("u-1", start=f"/accounts/sso/?invitation={token}"))


def test_an_answer_serves_once_and_only_in_the_browser_that_asked(provider):
    provider.knows("u-1", ADDRESS)
    client, other = Client(), Client()
    sent_to = client.get("/accounts/sso/?next=//example.org/").url
    assert parse_qs(urlsplit(sent_to).query)["code_challenge_method"] == ["S256"]
    back = provider.authorize(sent_to, sub="u-1")

    assert "began in another browser" in text(other.get(back))
    assert client.get(back).url == "/"
    client.post("/accounts/logout/")
    assert client.get(back).status_code == 403


def test_a_refusal_and_a_provider_that_is_down_are_explained(provider):
    client = Client()
    back = provider.authorize(client.get("/accounts/sso/").url, action="deny")
    assert "did not let you in" in text(client.get(back))
    accounts.configure(f"http://127.0.0.1:{free_port()}")
    down = client.get("/accounts/sso/")
    assert (down.status_code, "did not answer properly" in text(down)) == (502, True)


def test_without_a_provider_there_is_no_such_road(agency):
    assert "Continue with" not in text(Client().get("/accounts/login/"))
    for path in ("/accounts/sso/", "/accounts/sso/callback/"):
        assert Client().get(path).status_code == 404


TOKEN = {"iss": "https://id.example.org/", "sub": "u-1", "nonce": "n"}


@pytest.mark.parametrize(
    "token",
    [{}, TOKEN | {"iss": "https://x.example"}, TOKEN | {"sub": "u-2"}, TOKEN | {"nonce": ""}],
)
def test_a_token_from_another_issuer_subject_or_visit_is_refused(token):
    accounts.configure()
    assert Claims.of({"id_token": TOKEN, "userinfo": {"sub": "u-1"}}, nonce="n").subject == "u-1"
    with pytest.raises(OAuth2Error):
        Claims.of({"id_token": token, "userinfo": {"sub": "u-1"}}, nonce="n")


def test_one_answers_verification_does_not_vouch_for_the_others_address():
    accounts.configure()
    token, profile = TOKEN | {"email_verified": True}, {"sub": "u-1", "email": ADDRESS}
    assert Claims.of({"id_token": token, "userinfo": profile}, nonce="n").verified_email == ""


def test_someone_who_came_in_without_a_password_needs_no_invitation(provider):
    person, admin = cast.person("caseworker"), Desk("admin")
    with make.past_the_guards():
        Person.objects.filter(pk=person.pk).update(password=make_password(None))
    assert records_in(admin.get("/people/?tab=new")) == [person.pk]

    provider.knows("u-1", ADDRESS)
    provider.visit("u-1")

    assert records_in(admin.get("/people/?tab=new")) == []
