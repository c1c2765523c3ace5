"""Ends sessions. The last activity is in a signed cookie, so noting it writes nothing."""

import time
from collections.abc import Mapping
from contextlib import suppress

from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase
from django.core.signing import BadSignature, Signer
from django.http import HttpRequest, HttpResponse

COOKIE = "active"
BEGAN, MET = "signed_in_at", "requirements"


def begin(session: SessionBase) -> None:
    session.update({BEGAN: time.time(), MET: sorted(settings.SIGN_IN_REQUIRES)})


def age(session: SessionBase) -> float:
    return time.time() - float(session.get(BEGAN, 0))


def is_current(session: SessionBase, cookies: Mapping[str, str]) -> bool:
    """Return whether a session is recent enough, and met every sign-in requirement in force."""
    idle = age(session)
    with suppress(BadSignature):
        idle = min(idle, time.time() - int(_signer(session).unsign(cookies.get(COOKIE, ""))))
    return (
        idle < settings.IDLE_MINUTES * 60
        and age(session) < settings.SESSION_COOKIE_AGE
        and settings.SIGN_IN_REQUIRES.issubset(session.get(MET, ()))
    )


def note_activity(request: HttpRequest, response: HttpResponse) -> None:
    """Count a request as activity, unless a part of the page was only refreshing itself."""
    headers = request.headers
    is_own_refresh = "HX-Request" in headers and headers.get("HX-Trigger") == headers.get(
        "HX-Target"
    )
    if request.method == "POST" or not is_own_refresh:
        keep_awake(request, response)


def keep_awake(request: HttpRequest, response: HttpResponse) -> None:
    response.set_cookie(
        COOKIE,
        _signer(request.session).sign(str(int(time.time()))),
        max_age=settings.SESSION_COOKIE_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _signer(session: SessionBase) -> Signer:
    return Signer(salt=f"activity:{session.session_key}")
