"""A private key that is pasted into any form is neither shown back nor kept."""

import json

import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.contrib.sessions.models import Session

from tests.support import holds, make, older
from tests.support.answers import DONE, answer
from tests.support.desk import Desk, text
from tests.support.forms import filled_in, send_again

pytestmark = pytest.mark.usefixtures("agency")

KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
PKCS8, OPENSSH = (
    KEY.private_bytes(pem.Encoding.PEM, form, pem.NoEncryption()).decode()
    for form in (pem.PrivateFormat.PKCS8, pem.PrivateFormat.OpenSSH)
)
PUBLIC = KEY.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
BODY = PKCS8.splitlines()[1]
MARKED = {
    "pkcs8": PKCS8,
    "openssh": OPENSSH.replace(OPENSSH.splitlines()[2], BODY),
    "on one line": PKCS8.replace("\n", " "),
    "jwk": json.dumps({"kty": "OKP", "d": BODY}),
    "putty": f"PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n{BODY}\nPrivate-MAC: 12ab",
}
PASTED = MARKED | {"bare": BODY, "cut short": PKCS8[:-20], "the pair": PUBLIC.decode() + PKCS8}


def as_it_is(form):
    pass


def during_a_pause(form):
    make.pause()


def with_no_capability(form):
    form.token = "made-up"


def signed_out(form):
    Session.objects.all().delete()


@pytest.mark.parametrize("meanwhile", [as_it_is, during_a_pause, with_no_capability, signed_out])
def test_the_public_key_field_shows_back_and_keeps_no_private_key(meanwhile):
    form = Desk("admin").open("client.add_key", holds.creator().client)
    meanwhile(form)
    for pasted in PASTED.values():
        page = form.send(public_key=pasted)
        assert BODY not in page.text + str([each.get_decoded() for each in Session.objects.all()])


def test_the_public_half_of_a_pasted_pair_stays_in_the_field():
    form = Desk("admin").open("client.add_key", holds.creator().client)
    page = form.send(public_key=PASTED["the pair"])
    assert "That is a private key" in text(page)
    assert filled_in(page)["public_key"] == [PUBLIC.decode().strip()]


@pytest.mark.parametrize("form_of_key", MARKED)
def test_a_note_loses_a_private_key_and_keeps_the_rest(form_of_key):
    form = Desk("supervisor").open("review.approve", make.submitted())
    page = form.send(note=f"Before {MARKED[form_of_key].strip()} after")
    assert "That is a private key" in text(page)
    assert BODY not in page.text
    assert filled_in(page)["note"] == ["Before  after"]
    assert answer(send_again(form.desk, page)) == DONE


def test_a_note_may_speak_of_a_private_key():
    Desk("supervisor").do("review.approve", make.submitted(), note='A PRIVATE KEY, {"d": "x"}')


def test_evidence_for_an_older_command_loses_the_line_that_holds_a_credential():
    form = Desk("release").open("older.quarantine", older.imported())
    page = form.send(evidence=f"From the log:\nAuthorization: Bearer {BODY}\nIt was paid.")
    assert "looked like a password or secret key" in text(page)
    assert filled_in(page)["evidence"] == ["From the log:\nIt was paid."]
