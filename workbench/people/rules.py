"""What nobody may do to an account, whatever the policy says."""

from django.conf import settings
from django.utils.translation import gettext as _

from workbench.authority.models import Person
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Role
from workbench.authority.standing import Standing
from workbench.people.queries import state_holders


def require_another(standing: Standing, person: Person) -> None:
    if person == standing.actor.person:
        raise NotPermitted(_("Only another administrator can change your own access."))


def require_enabled(person: Person) -> None:
    if not person.is_active:
        raise Conflict(_("The account %s is disabled.") % person.username)


def require_passwords() -> None:
    if "oidc" in settings.SIGN_IN_REQUIRES:
        name = settings.SINGLE_SIGN_ON["name"]
        raise Conflict(_("Passwords are not used here. Sign in with %s.") % name)


def require_administrator_besides(person: Person) -> None:
    """It matters where the policy lets another role take access away."""
    if list(state_holders(Role.ADMINISTRATOR)[:2]) == [person]:
        raise Conflict(_("%s is the last administrator. Appoint another first.") % person)
