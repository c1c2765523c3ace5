"""From a restore until its access is confirmed, the command line says who can sign in."""

from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import Action
from workbench.authority.actors import HOST, ActorKind
from workbench.authority.models import Gate, Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import LockedOut
from workbench.authority.transaction import authority
from workbench.people.queries import lock_named
from workbench.people.rules import require_enabled


class Allow(Action[Person]):
    code = "account.allow"
    done = _("Allowed to sign in before the restore's access is confirmed")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = True


def is_limited() -> bool:
    return Gate.objects.filter(allowed_people__isnull=False).exists()


def require_allowed(person: Person) -> None:
    if Gate.objects.get().shuts_out(person.pk):
        raise LockedOut


def allow(*usernames: str) -> None:
    """Lets these people sign in. It does nothing at a time when everybody can."""
    if is_limited():
        with authority(Allow.code, actor=HOST) as current:
            for person in [lock_named(username) for username in usernames]:
                require_enabled(person)
                _add(person, proof=current.prove(person))


def _add(person: Person, *, proof: Proof) -> None:
    proof.require(Allow.code, on=person)
    gate = Gate.objects.get()
    if gate.shuts_out(person.pk):
        Gate.objects.update(allowed_people=[*(gate.allowed_people or ()), person.pk])
        proof.record(person)
