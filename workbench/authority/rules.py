"""The one rule that says whether an actor may take an action. Pages and writes both ask it."""

from typing import Any

from django.db.models import Q
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action, Matrix
from workbench.authority.models import Place, Subject
from workbench.authority.refusals import LockedOut, NotPermitted, Paused, Refusal
from workbench.authority.roles import RANK, Level, Role
from workbench.authority.scope import Grant


def authorize(access: AccessContext, action: Action[Any], subject: Subject | None) -> Grant | None:
    """Return the grant that lets them act, or None if none is needed. Otherwise raise a refusal."""
    if access.actor.person and access.gate.shuts_out(access.actor.person.pk):
        raise LockedOut
    if access.actor.kind in action.open_to:
        action.check(access, subject, None)
        return None
    place = Place() if subject is None else subject.place
    grants = [grant for grant in grants_for(access, action.code) if grant.covers(place.office_id)]
    if not grants:
        raise NotPermitted(_describe_required_roles(access, action, place))
    if place.case and place.case.restricted and place.case.pk not in access.granted_cases:
        raise NotPermitted(_("This case is restricted, and you have not been given access to it."))
    for grant in grants:
        try:
            action.check(access, subject, grant)
        except Refusal:
            if grant is grants[-1]:
                raise
        else:
            break
    return grant


def require_open(access: AccessContext, action: Action[Any]) -> None:
    """Raise `Paused` during a pause, unless the action is allowed then."""
    if access.gate.paused and not action.allowed_during_pause:
        raise Paused


def why_not(access: AccessContext, code: str, subject: Subject | None = None) -> Refusal | None:
    """Return the refusal that the action would meet, or None if they can take it."""
    try:
        authorize(access, ACTIONS[code], subject)
        require_open(access, ACTIONS[code])
    except Refusal as refusal:
        return refusal
    return None


def grants_for(access: AccessContext, code: str) -> list[Grant]:
    """Return their grants that have both a role and the level that the action requires."""
    minimum = _minimum_levels(access, code)
    return [
        grant
        for grant in access.grants
        if grant.role in minimum and RANK[grant.level] >= RANK[minimum[grant.role]]
    ]


def permitted_cases(access: AccessContext, code: str, path: str) -> Q:
    """Match the rows on whose case they may take this action. `path` leads to the case."""
    in_offices = access.covered_by(grants_for(access, code), f"{path}office")
    return access.let_into_case(path) & in_offices


def _minimum_levels(access: AccessContext, code: str) -> dict[Role, Level]:
    return access.policy[Matrix].floors.get(code, {})


def _describe_required_roles(access: AccessContext, action: Action[Any], place: Place) -> str:
    phrases = {
        Level.COUNTY: _("the %(role)s role in this office"),
        Level.REGIONAL: _("the %(role)s role at this region's office or above"),
        Level.STATE: _("the %(role)s role at the state office"),
    }
    needed = [
        phrases[level if place.office_id else Level.STATE] % {"role": role.label.lower()}
        for role, level in _minimum_levels(access, action.code).items()
    ]
    if not needed:
        return _("The policy lets nobody do this.")
    return _("This needs %(authority)s.") % {"authority": get_text_list(list(needed), _("or"))}
