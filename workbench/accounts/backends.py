"""Django's session and allauth's backend, with the two reads of every request compiled once."""

from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import DateTimeField, Exists, Func, OuterRef, Q, QuerySet
from django.utils import timezone

from workbench.authority.models import Gate, Person
from workbench.database.compiled import Parameter, statement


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
    def get_all_permissions(self, user_obj: Person, obj: object = None) -> set[str]:
        """Return nothing, because every permission is held on an office or a case."""
        return set()

    def get_user(self, user_id: int) -> Person | None:
        return next(iter(_person().models(pk=user_id)), None)


@statement
def _session() -> QuerySet[Session, Any]:
    live = Session.objects.filter(expire_date__gt=Parameter("now", DateTimeField))
    return live.filter(session_key=Parameter("key")).values_list("session_data")


@statement
def _person() -> QuerySet[Person]:
    """Pages and sockets both find a session's person here, so this also applies `shuts_out`."""
    named = Q(allowed_people__contains=Func(OuterRef("pk"), template="ARRAY[%(expressions)s]"))
    allows = Gate.objects.filter(Q(allowed_people=None) | named)
    return Person.objects.filter(Exists(allows), pk=Parameter("pk"), is_active=True)
