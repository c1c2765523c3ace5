"""The rules for accounts and offices, which forms, imports and commands all follow."""

from collections.abc import Mapping

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Gate, Office, Person
from workbench.authority.refusals import Conflict, LockedOut, NotPermitted
from workbench.authority.roles import RANK, Level, Role
from workbench.people.queries import state_holders
from workbench.tables.identifiers import clean_identifier, email_key

MAX_USERNAME_LENGTH = 150
MIN_PHONE_DIGITS = 3  # As in 211.


def clean_username(typed: str) -> str:
    """Return the username as it is stored, or refuse it."""
    username = clean_identifier(typed).lower()
    if username.split() != [username] or len(username) > MAX_USERNAME_LENGTH:
        raise ValidationError(
            _("A username has no spaces, and from 1 to %d characters.") % MAX_USERNAME_LENGTH
        )
    return username


def clean_office_code(typed: str) -> str:
    """Return the code as it is stored, or refuse it."""
    if not (code := clean_identifier(typed)):
        raise ValidationError(_("This cannot be blank."))
    return code


def check_phone(phone: str) -> None:
    """Refuse a stand-in such as "N/A", which would keep the region's number off the notices."""
    if phone and sum(map(str.isdigit, phone)) < MIN_PHONE_DIGITS:
        raise ValidationError(_("Enter a phone number, or leave this blank."))


def check_new_email(email: str, accounts: Mapping[str, Person]) -> None:
    """Refuse an address that another account has, since single sign-on finds accounts by it."""
    if other := accounts.get(email_key(email)):
        raise ValidationError(_("The account %s has this email.") % other.username)


def check_role_at(role: str, office: Office) -> None:
    if role == Role.ADMINISTRATOR and office.level != Level.STATE:
        raise ValidationError(_("An administrator belongs to the state office."))


def check_parent(level: str, parent: Office) -> None:
    if RANK.get(parent.level, len(RANK)) <= RANK[level]:
        raise ValidationError(_("An office must be under one at a higher level."))


def require_another(access: AccessContext, person: Person) -> None:
    """Refuse an administrator's change to their own account."""
    if person == access.actor.person:
        raise NotPermitted(_("Only another administrator can change your own access."))


def require_enabled(person: Person) -> None:
    if not person.is_active:
        raise Conflict(_("The account %s is disabled.") % person.username)


def require_passwords() -> None:
    """Refuse if everyone must use single sign-on."""
    if "oidc" in settings.SIGN_IN_REQUIRES:
        name = settings.SINGLE_SIGN_ON["name"]
        raise Conflict(_("Passwords are not used here. Sign in with %s.") % name)


def require_administrator_besides(person: Person) -> None:
    """Refuse to remove the last administrator, which a policy may let another role attempt."""
    if list(state_holders(Role.ADMINISTRATOR)[:2]) == [person]:
        raise Conflict(_("%s is the last administrator. Appoint another first.") % person)


def sign_in_is_limited() -> bool:
    """Return whether only listed people can sign in, as after a restore that is unconfirmed."""
    return Gate.objects.filter(allowed_people__isnull=False).exists()


def require_allowed(person: Person) -> None:
    if Gate.objects.get().shuts_out(person.pk):
        raise LockedOut
