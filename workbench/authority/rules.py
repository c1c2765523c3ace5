"""The one rule that says whether an actor may take an action. Pages and writes both ask it."""

from typing import Any

from django.db.models import Q
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from workbench.authority.actions import ACTIONS, Action, Matrix
from workbench.authority.models import Place, Subject
from workbench.authority.refusals import NotPermitted, Paused, Refusal, ShutOut
from workbench.authority.roles import RANK, Level, Role
from workbench.authority.standing import Grant, Standing


def authorize(standing: Standing, action: Action[Any], subject: Subject | None) -> Grant | None:
    """The grant under which they may act (none, where none is needed), or a raised refusal."""
    if standing.actor.person and standing.gate.shuts_out(standing.actor.person.pk):
        raise ShutOut
    if standing.actor.kind in action.open_to:
        action.check(standing, subject, None)
        return None
    place = Place() if subject is None else subject.place
    grants = [grant for grant in grants_for(standing, action.code) if grant.covers(place.office_id)]
    if not grants:
        raise NotPermitted(_needs(standing, action, place))
    if place.case and place.case.restricted and place.case.pk not in standing.granted_cases:
        raise NotPermitted(_("This case is restricted, and you have not been let into it."))
    for grant in grants:
        try:
            action.check(standing, subject, grant)
        except Refusal:
            if grant is grants[-1]:
                raise
        else:
            break
    return grant


def require_open(standing: Standing, action: Action[Any]) -> None:
    if standing.gate.paused and not action.admitted:
        raise Paused


def why_not(standing: Standing, code: str, subject: Subject | None = None) -> Refusal | None:
    try:
        authorize(standing, ACTIONS[code], subject)
        require_open(standing, ACTIONS[code])
    except Refusal as refusal:
        return refusal
    return None


def grants_for(standing: Standing, code: str) -> list[Grant]:
    """Their grants that meet the action's floor. Role and level must come from the same grant."""
    floors = _floors(standing, code)
    return [
        grant
        for grant in standing.grants
        if grant.role in floors and RANK[grant.level] >= RANK[floors[grant.role]]
    ]


def cases_in_reach(standing: Standing, code: str, path: str) -> Q:
    """Rows whose case they hold the authority to take this action on."""
    grants = grants_for(standing, code)
    reach = standing.let_into_case(path)
    if not any(grant.covers(None) for grant in grants):
        reach &= Q((f"{path}office__in", sorted({pk for g in grants for pk in g.offices})))
    return reach


def _floors(standing: Standing, code: str) -> dict[Role, Level]:
    return standing.policy[Matrix].floors.get(code, {})


def _needs(standing: Standing, action: Action[Any], place: Place) -> str:
    phrases = {
        Level.COUNTY: _("the %(role)s role in this office"),
        Level.REGIONAL: _("the %(role)s role at this region's office or above"),
        Level.STATE: _("the %(role)s role at the state office"),
    }
    needed = [
        phrases[floor if place.office_id else Level.STATE] % {"role": role.label.lower()}
        for role, floor in _floors(standing, action.code).items()
    ]
    if not needed:
        return _("The policy lets nobody do this.")
    return _("This needs %(authority)s.") % {"authority": get_text_list(list(needed), _("or"))}
