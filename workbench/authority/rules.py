"""The one rule that says whether an actor may take an action. Pages and writes both ask it."""

from typing import Any

from django.db.models import Q
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import ACTIONS, Action, Matrix
from workbench.authority.models import Place, Subject
from workbench.authority.refusals import LockedOut, NotPermitted, Paused, Refusal
from workbench.authority.roles import RANK, Level, Role


def authorize(access: AccessContext, action: Action[Any], subject: Subject | None) -> Grant | None:
    """The grant under which they may act (none, where none is needed), or a raised refusal."""
    if access.actor.person and access.gate.shuts_out(access.actor.person.pk):
        raise LockedOut
    if access.actor.kind in action.open_to:
        action.check(access, subject, None)
        return None
    place = Place() if subject is None else subject.place
    grants = [grant for grant in grants_for(access, action.code) if grant.covers(place.office_id)]
    if not grants:
        raise NotPermitted(_needs(access, action, place))
    if place.case and place.case.restricted and place.case.pk not in access.granted_cases:
        raise NotPermitted(_("This case is restricted, and you have not been let into it."))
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
    if access.gate.paused and not action.allowed_during_pause:
        raise Paused


def why_not(access: AccessContext, code: str, subject: Subject | None = None) -> Refusal | None:
    try:
        authorize(access, ACTIONS[code], subject)
        require_open(access, ACTIONS[code])
    except Refusal as refusal:
        return refusal
    return None


def grants_for(access: AccessContext, code: str) -> list[Grant]:
    """Their grants that meet the action's floor. Role and level must come from the same grant."""
    floors = _floors(access, code)
    return [
        grant
        for grant in access.grants
        if grant.role in floors and RANK[grant.level] >= RANK[floors[grant.role]]
    ]


def cases_in_reach(access: AccessContext, code: str, path: str) -> Q:
    """Rows whose case they hold the authority to take this action on."""
    grants = grants_for(access, code)
    reach = access.let_into_case(path)
    if not any(grant.covers(None) for grant in grants):
        reach &= Q((f"{path}office__in", sorted({pk for g in grants for pk in g.offices})))
    return reach


def _floors(access: AccessContext, code: str) -> dict[Role, Level]:
    return access.policy[Matrix].floors.get(code, {})


def _needs(access: AccessContext, action: Action[Any], place: Place) -> str:
    phrases = {
        Level.COUNTY: _("the %(role)s role in this office"),
        Level.REGIONAL: _("the %(role)s role at this region's office or above"),
        Level.STATE: _("the %(role)s role at the state office"),
    }
    needed = [
        phrases[floor if place.office_id else Level.STATE] % {"role": role.label.lower()}
        for role, floor in _floors(access, action.code).items()
    ]
    if not needed:
        return _("The policy lets nobody do this.")
    return _("This needs %(authority)s.") % {"authority": get_text_list(list(needed), _("or"))}
