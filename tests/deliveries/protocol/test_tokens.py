import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from deliveries.protocol import tokens

PRIVATE = tokens.new_private_key()
SIGNING = jwt.Key.load(PRIVATE, "EdDSA")
PUBLIC = tokens.public_half(PRIVATE)


def accepted(token, public=PUBLIC):
    return tokens.signing_key(token, [public], client="payer", audience="here") == public


def claims(*, age=0, **changes):
    now = int(time.time())
    made = {"iss": "payer", "aud": "here", "iat": now - age, "exp": now + 3600, **changes}
    return {name: value for name, value in made.items() if value is not None}


def text_of(key):
    return key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()).decode()


def test_each_kind_of_key_signs_tokens_that_only_its_public_half_accepts():
    for key in (ec.generate_private_key(ec.SECP256R1()), rsa.generate_private_key(65537, 2048)):
        token = tokens.sign(text_of(key), client="payer", audience="here")

        assert accepted(token, tokens.public_half(text_of(key)))
        assert not accepted(token)


@pytest.mark.parametrize(
    "change",
    [
        {"age": 301},
        {"age": -600},
        {"exp": 1},
        {"exp": None},
        {"exp": []},
        {"iat": None},
        {"iat": float("inf")},
        {"aud": "there"},
        {"aud": ["here", "there"]},
        {"aud": None},
        {"iss": "pay"},
    ],
)
def test_a_token_must_be_fresh_and_name_this_client_and_this_installation_alone(change):
    assert accepted(jwt.encode(claims(age=200), SIGNING))
    assert not accepted(jwt.encode(claims(**change), SIGNING))


def test_a_token_that_is_unsigned_or_made_with_a_shared_secret_is_refused():
    assert not accepted(jwt.encode(claims(), None, "none"))
    assert not accepted(jwt.encode(claims(), jwt.Key.from_secret(PUBLIC)))


@pytest.mark.parametrize("token", ["", "a.b.c", "é.é.é", "e30.W10.", "e30.eyJpc3MiOjF9."])
def test_what_is_not_a_token_names_no_client(token):
    assert tokens.claimed_client(token) is None


def test_a_weak_or_unusual_key_is_refused():
    for key in (rsa.generate_private_key(65537, 1024), ec.generate_private_key(ec.SECP384R1())):
        with pytest.raises(tokens.BadKey, match="must be"):
            tokens.load_public(tokens.public_text(key.public_key()))
