"""The short-lived JWT that a client signs. The server holds only public keys."""

import hashlib
import json
import time
from collections.abc import Iterable
from functools import lru_cache

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from django.utils.http import urlsafe_base64_decode

LIFETIME_SECONDS = 60
MAX_AGE_SECONDS = 5 * 60
CLOCK_SKEW_SECONDS = 30
RSA_BITS = range(2048, 8193)

PublicKey = ed25519.Ed25519PublicKey | ec.EllipticCurvePublicKey | rsa.RSAPublicKey
PrivateKey = ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


class BadKey(ValueError):
    """The text is not a usable key in PEM form."""


def new_private_key() -> str:
    key = ed25519.Ed25519PrivateKey.generate()
    return key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()).decode()


def public_half(private_key: str) -> str:
    return public_text(load_private(private_key).public_key())


def public_text(key: PublicKey) -> str:
    return key.public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo).decode()


def thumbprint(key: PublicKey) -> str:
    der = key.public_bytes(pem.Encoding.DER, pem.PublicFormat.SubjectPublicKeyInfo)
    return hashlib.sha256(der).hexdigest()


@lru_cache(maxsize=16)
def load_private(text: str) -> PrivateKey:
    try:
        key = pem.load_pem_private_key(text.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, PrivateKey):
        raise BadKey("This is not an unencrypted Ed25519, P-256 or RSA private key in PEM form.")
    algorithm(key.public_key())
    return key


@lru_cache(maxsize=1024)
def load_public(text: str) -> PublicKey:
    try:
        key = pem.load_pem_public_key(text.encode())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, PublicKey):
        raise BadKey("This is not an Ed25519, P-256 or RSA public key in PEM form.")
    algorithm(key)
    return key


def algorithm(key: PublicKey) -> str:
    """Return the key's signing algorithm. A token's own header is never trusted for this."""
    if isinstance(key, ed25519.Ed25519PublicKey):
        return "EdDSA"
    if isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, ec.SECP256R1):
        return "ES256"
    if isinstance(key, rsa.RSAPublicKey) and key.key_size in RSA_BITS:
        return "RS256"
    raise BadKey("A key must be Ed25519, P-256, or RSA of 2048 to 8192 bits.")


def sign(private_key: str, *, client: str, audience: str) -> str:
    key, now = load_private(private_key), int(time.time())
    claims = {"iss": client, "aud": audience, "iat": now, "exp": now + LIFETIME_SECONDS}
    return jwt.encode(claims, jwt.Key.load(key, algorithm(key.public_key())))


def claimed_client(token: str) -> str | None:
    """Return the token's unverified issuer, which says only whose keys to try."""
    try:
        name = json.loads(urlsafe_base64_decode(token.split(".")[1]))["iss"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return name if isinstance(name, str) else None


def signing_key(
    token: str, public_keys: Iterable[str], *, client: str, audience: str
) -> str | None:
    """Return the key that signed a fresh token from this client to this audience, or None."""
    for text in public_keys:
        key = load_public(text)
        try:
            claims = jwt.decode(
                token,
                jwt.Key.load(key, algorithm(key)),
                audience=audience,
                issuer=client,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["iss", "aud", "iat", "exp"], "strict_aud": True},
            )
        except (jwt.PyJWTError, TypeError, OverflowError):
            continue
        return text if time.time() - int(claims["iat"]) <= MAX_AGE_SECONDS else None
    return None
