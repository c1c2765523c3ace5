"""One-time links to set a password, and letting staff in from the command line."""

from datetime import datetime

from django.conf import settings
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from workbench.authority.actors import HOST, Actor
from workbench.authority.models import Office, Person
from workbench.authority.refusals import Invalid, NotFound
from workbench.authority.roles import Level, Role
from workbench.authority.tokens import digest, new_token
from workbench.authority.transaction import authority
from workbench.people import queries, rules, store


def invite(username: str) -> str:
    """Return a new token for this person, which replaces any earlier one."""
    token = new_token()
    with authority("account.invite", actor=HOST) as current:
        person = _lock_enabled(username)
        store.set_invitation(person, proof=current.prove(person), digest=digest(token))
    return token


def link(token: str) -> str:
    return f"{settings.WORKBENCH_URL}{reverse('invitation', args=[token])}"


def link_made_by(actor: Actor, person: Person) -> str | None:
    """Return the person's unused link, if it was made in the actor's present session."""
    token = person.invited_at and derive_token(actor, person, person.invited_at)
    return link(token) if token and digest(token) == person.invitation else None


def derive_token(actor: Actor, person: Person, at: datetime) -> str:
    """Return the token of a link that was made on a page.

    It is derived from the session and not passed in the action's outcome, because outcomes are
    stored and a backup must not reveal a link.
    """
    message = f"{actor.session} {person.pk} {at.timestamp()}"
    return salted_hmac("invitation", message, algorithm="sha256").hexdigest()


def invited(token: str) -> Person:
    """Return the person whose live link has this token, or raise `NotFound`."""
    waiting = Person.objects.filter(queries.link_is_live(timezone.now()), is_active=True)
    if person := waiting.filter(invitation=digest(token)).first():
        return person
    raise NotFound(_("This link has been used or has expired. Ask for a new one."))


def accept(token: str, *, hashed_password: str) -> None:
    """Set the password of the person whose link has this token."""
    rules.require_passwords()
    person = invited(token)
    with authority("account.accept", actor=Actor.of(person)) as current:
        Person.lock([person.pk])
        person = invited(token)
        store.set_password(person, proof=current.prove(person), hashed=hashed_password)


def appoint(username: str, role: Role = Role.RELEASE) -> None:
    """Give a role at the state office, so that a pause cannot lock the agency out.

    The pause may have come before any import, so this makes the office and person if need be.
    """
    try:
        stored = rules.clean_username(username)
    except ValidationError as error:
        raise Invalid(error.messages[0]) from error
    with authority("account.appoint", actor=HOST) as current:
        proof = current.prove()
        if not (office := Office.objects.filter(level=Level.STATE).first()):
            office = Office(code="STATE", name="State Office", level=Level.STATE)
            store.add_offices([office], proof=proof)
        if not queries.people_by_username().get(stored):
            store.add_people([Person(username=stored, name=username)], proof=proof)
        person = _lock_enabled(username)
        if not queries.state_holders(role).contains(person):
            store.grant([store.NewGrant(person, role, office)], proof=proof)


def allow_sign_in(*usernames: str) -> None:
    """Let these people in after a restore. If everybody can sign in, do nothing."""
    if rules.sign_in_is_limited():
        with authority("account.allow", actor=HOST) as current:
            for person in [queries.lock_by_username(username) for username in usernames]:
                rules.require_enabled(person)
                store.allow_sign_in(person, proof=current.prove(person))


def _lock_enabled(username: str) -> Person:
    person = queries.lock_by_username(username)
    rules.require_enabled(person)
    return person
