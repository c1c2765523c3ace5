"""Who may name a command in a pause. The cutover, which knows the owners, registers the rule."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from workbench.authority.models import Person
from workbench.authority.refusals import NotPermitted
from workbench.authority.standing import Standing

_rules: list[Callable[[Person], bool]] = []


def register(owns_the_pause: Callable[[Person], bool]) -> None:
    _rules[:] = [owns_the_pause]


def require_owner(standing: Standing) -> None:
    if standing.gate.paused and not _rules[0](standing.person):
        raise NotPermitted(_("During a pause, this needs an owner of the release under way."))
