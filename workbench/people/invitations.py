"""One-time links to set a password. A pause admits them, as it admits signing in."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, FormAction, Outcome
from workbench.authority.actors import HOST, Actor, ActorKind
from workbench.authority.models import Office, Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotFound
from workbench.authority.roles import Level, Role
from workbench.authority.tokens import digest, new_token
from workbench.authority.transaction import authority
from workbench.people import store
from workbench.people.forms import InviteForm
from workbench.people.offices.store import add_offices
from workbench.people.queries import link_is_live, lock_named, people_by_username, state_holders
from workbench.people.rules import (
    clean_username,
    require_another,
    require_enabled,
    require_passwords,
)


class Invite(FormAction[Person]):
    code = "account.invite"
    label = _("Make a password link")
    done = _("Invited to set a password")
    explanation = _(
        "You will see the link once. It replaces any earlier one, and works once, within three "
        "days. Their history and their home page will say that you made it."
    )
    subject = Person
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    open_to = (ActorKind.HOST,)
    form = InviteForm
    allowed_during_pause = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        require_another(access, person)
        require_enabled(person)

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        token = _token(proof.access.actor, person, proof.access.now)
        store.set_invitation(person, proof=proof, digest=digest(token), reason=answers["reason"])
        message = gettext("A link is made for %s.") % person
        return Outcome(message, reverse("invitation_link", args=[person.pk]))


class Accept(Action[Person]):
    code = "account.accept"
    done = _("Password set")
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True


class Appoint(Action[None]):
    code = "account.appoint"
    done = _("Role given during a pause")
    open_to = (ActorKind.HOST,)
    allowed_during_pause = exclusive = True

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        if not access.gate.paused:
            raise Conflict(_("The workbench is open, so an administrator can give the role."))


def invite(username: str) -> str:
    """A new token, which replaces any earlier one."""
    token = new_token()
    with authority(Invite.code, actor=HOST) as current:
        person = _enabled(username)
        store.set_invitation(person, proof=current.prove(person), digest=digest(token))
    return token


def link(token: str) -> str:
    return f"{settings.WORKBENCH_URL}{reverse('invitation', args=[token])}"


def link_made_by(actor: Actor, person: Person) -> str | None:
    """The person's unused link, if it was made in this very session."""
    token = person.invited_at and _token(actor, person, person.invited_at)
    return link(token) if token and digest(token) == person.invitation else None


def _token(actor: Actor, person: Person, at: datetime) -> str:
    """Derived, since an action's outcome is stored, and a link must not be read from a backup."""
    made = f"{actor.session} {person.pk} {at.timestamp()}"
    return salted_hmac("invitation", made, algorithm="sha256").hexdigest()


def invited(token: str) -> Person:
    waiting = Person.objects.filter(
        link_is_live(timezone.now()), invitation=digest(token), is_active=True
    )
    for person in waiting:
        return person
    raise NotFound(_("This link has been used or has expired. Ask for a new one."))


def accept(token: str, *, hashed_password: str) -> None:
    require_passwords()
    person = invited(token)
    with authority(Accept.code, actor=Actor.of(person)) as current:
        Person.lock([person.pk])
        person = invited(token)
        store.set_password(person, proof=current.prove(person), hashed=hashed_password)


def appoint(username: str, role: Role = Role.RELEASE) -> None:
    """Give a role at the state office, so that a pause cannot lock the agency out.

    The pause may have come before any import, so this makes the office and person if need be.
    """
    try:
        stored = clean_username(username)
    except ValidationError as error:
        raise Invalid(error.messages[0]) from error
    with authority(Appoint.code, actor=HOST) as current:
        proof = current.prove()
        if not (office := Office.objects.filter(level=Level.STATE).first()):
            office = Office(code="STATE", name="State Office", level=Level.STATE)
            add_offices([office], proof=proof)
        if not people_by_username().get(stored):
            store.add_people([Person(username=stored, name=username)], proof=proof)
        person = _enabled(username)
        if not state_holders(role).contains(person):
            store.grant([store.NewGrant(person, role, office)], proof=proof)


def _enabled(username: str) -> Person:
    person = lock_named(username)
    require_enabled(person)
    return person
