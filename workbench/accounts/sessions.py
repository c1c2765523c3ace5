"""How recently a session was signed in, and ending a person's other sessions."""

from django.contrib.auth import HASH_SESSION_KEY
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import NotPermitted
from workbench.people import store as people
from workbench.ui import sessions

RECENT_SECONDS = 10 * 60


def end_other_sessions(request: HttpRequest, person: Person, *, proof: Proof) -> None:
    """Sign the person out elsewhere.

    This session is updated in the same commit, or a request from another tab would end it.
    """
    people.end_sessions(person, proof=proof)
    request.session[HASH_SESSION_KEY] = person.get_session_auth_hash()
    request.session.save()


def is_recent(request: HttpRequest) -> bool:
    return sessions.age(request.session) < RECENT_SECONDS


def require_recent(request: HttpRequest) -> None:
    """Require a recent sign-in, so that an unlocked screen is not enough to take an account."""
    if not is_recent(request):
        raise NotPermitted(_("Sign in again first: this needs a sign-in in the last ten minutes."))
