"""Django's session and allauth's backend, with the two reads of every request compiled once."""

from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import DateTimeField, QuerySet
from django.utils import timezone

from workbench.authority.models import Person
from workbench.database.compiled import Given, lookup


# Django signs a session with its class's name, so its own store can read these too.
class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        # A cookie may hold anything, and PostgreSQL refuses some characters.
        if (key := self.session_key) and key.isalnum():
            for (data,) in _session().values(key=key, now=timezone.now()):
                return self.decode(data)
        self._session_key = None
        return {}


class Backend(AuthenticationBackend):
    def get_user(self, user_id: int) -> Person | None:
        return next(iter(_person().models(pk=user_id)), None)


@lookup
def _session() -> QuerySet[Session, Any]:
    live = Session.objects.filter(expire_date__gt=Given("now", DateTimeField))
    return live.filter(session_key=Given("key")).values_list("session_data")


@lookup
def _person() -> QuerySet[Person]:
    return Person.objects.filter(pk=Given("pk"), is_active=True)
