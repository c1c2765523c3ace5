"""The people who may sign in after a restore, until its access has been confirmed."""

from workbench.authority.actors import HOST
from workbench.authority.models import Gate, Person
from workbench.authority.refusals import LockedOut
from workbench.authority.transaction import authority
from workbench.people import store
from workbench.people.queries import lock_by_username
from workbench.people.rules import require_enabled


def is_limited() -> bool:
    """Return whether only the listed people can sign in."""
    return Gate.objects.filter(allowed_people__isnull=False).exists()


def require_allowed(person: Person) -> None:
    if Gate.objects.get().shuts_out(person.pk):
        raise LockedOut


def allow(*usernames: str) -> None:
    """Add these people to the list. If everybody can sign in, do nothing."""
    if is_limited():
        with authority("account.allow", actor=HOST) as current:
            for person in [lock_by_username(username) for username in usernames]:
                require_enabled(person)
                store.allow_sign_in(person, proof=current.prove(person))
