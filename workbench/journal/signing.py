"""Computes an entry's MAC, for both the writer and the verifier."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter

import orjson
from cryptography.hazmat.primitives import hashes, hmac
from django.conf import settings

# Every column is signed, the id too, so that a copied entry is not genuine. `at` is in UTC.
SIGNED = (
    "id",
    "at",
    "action",
    "subject_type",
    "subject_id",
    "case_id",
    "office_id",
    "actor_id",
    "run",
    "detail",
)
signed_values = attrgetter(*SIGNED)


def signer() -> Callable[[Sequence[object]], bytes]:
    """Return the function that gives the HMAC-SHA256 of values, taken as a JSON array."""
    return _signer(settings.JOURNAL_KEY)


@lru_cache(maxsize=1)
def _signer(key: str) -> Callable[[Sequence[object]], bytes]:
    keyed = hmac.HMAC(key.encode(), hashes.SHA256())

    def mac_of(values: Sequence[object]) -> bytes:
        mac = keyed.copy()
        mac.update(orjson.dumps(values))
        return mac.finalize()

    return mac_of
