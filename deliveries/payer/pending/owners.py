"""Who may name a command in a pause. The cutover, which knows the owners, registers the rule."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Person
from workbench.authority.refusals import NotPermitted

_rules: list[Callable[[Person], bool]] = []


def register(owns_the_pause: Callable[[Person], bool]) -> None:
    _rules[:] = [owns_the_pause]


def require_owner(access: AccessContext) -> None:
    if access.gate.paused and not _rules[0](access.person):
        raise NotPermitted(_("During a pause, this needs an owner of the release under way."))
