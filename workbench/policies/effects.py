"""Describe what publishing a proposal would do.

The counts leave out restricted cases, because whoever writes a proposal could otherwise narrow a
count down to one case.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from deliveries.labels import language_name
from deliveries.policy import Notices
from deliveries.recipients.models import Recipient, Tie
from reviews.agreements.models import Agreement, Review
from reviews.agreements.policy import Reviews
from reviews.casework.queries import SUBMITTED
from reviews.codes import LIVE, Status
from reviews.sweep.models import Leg
from reviews.sweep.policy import Sweep
from reviews.sweep.rules import SweepRules
from workbench.authority import clock
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Matrix
from workbench.authority.models import Person, PolicyVersion
from workbench.authority.policy import Policy, leaf_keys, localize, read_toml, value_at
from workbench.authority.roles import RANK, Level, Role
from workbench.people.caseload import unrestricted
from workbench.people.queries import has_grant
from workbench.policies.queries import published_ids

RECENT_VERSIONS = 10


class Effect(NamedTuple):
    sentence: str
    is_dangerous: bool = False


def of_policy(access: AccessContext, new: Policy) -> list[Effect]:
    """Return the effects of putting this policy in force, the dangerous ones first."""
    old = access.policy
    kinds = (_agency, _enforcement, _programmes, _reasons, _languages, _authority)
    found = [effect for kind in kinds for effect in kind(old, new)]
    return sorted(found, key=lambda effect: not effect.is_dangerous)


def sweep_candidates(access: AccessContext, new: Policy) -> list[tuple[Leg, int, int]]:
    """Count each leg's candidates under both policies, unless the sweep's rules are unchanged."""

    def count(policy: Policy, leg: Leg) -> int:
        today = clock.business_day(access.now, policy.agency.time_zone)
        return _agreements().filter(SweepRules(policy, today).candidate(leg)).count()

    old = access.policy
    was, will_be = ((each[Reviews], each[Sweep], each.agency.time_zone) for each in (old, new))
    if was == will_be:
        return []
    return [(leg, count(old, leg), count(new, leg)) for leg in Leg]


def reversals(access: AccessContext, proposal: PolicyVersion) -> Iterator[Effect]:
    """Warn of each recent publication that this proposal would undo, naming the settings."""
    recent = published_ids(access.policy.version)[: RECENT_VERSIONS + 1]
    texts = dict(PolicyVersion.objects.filter(pk__in=recent).values_list("pk", "text"))
    documents = [read_toml(texts[pk]) for pk in recent]
    proposed, in_force = read_toml(proposal.text), documents[0]
    settings = {*leaf_keys(proposed), *leaf_keys(in_force)}
    changed = {keys for keys in settings if value_at(proposed, keys) != value_at(in_force, keys)}
    for pk, before in zip(recent, documents[1:], strict=False):
        undone = {keys for keys in changed if value_at(proposed, keys) == value_at(before, keys)}
        if undone:
            words = {"version": pk, "settings": ", ".join(sorted(map(".".join, undone)))}
            sentence = _("This undoes what version %(version)d changed: %(settings)s.")
            yield Effect(sentence % words, is_dangerous=True)
            changed -= undone


def _agreements() -> QuerySet[Agreement]:
    return Agreement.objects.filter(unrestricted("case"))


def _agency(old: Policy, new: Policy) -> Iterator[Effect]:
    if old.agency.name != new.agency.name:
        yield Effect(_("New notices are signed “%s”.") % localize(new.agency.name))
    if old.agency.time_zone != new.agency.time_zone:
        sentence = _("Due dates and the sweep will go by the date in %s.")
        yield Effect(sentence % new.agency.time_zone.key, is_dangerous=True)


def _enforcement(old: Policy, new: Policy) -> Iterator[Effect]:
    for leg in Leg:
        was, will_be = (
            each[Sweep].scheduled and getattr(each[Sweep], f"enforce_{leg}") for each in (old, new)
        )
        if will_be and not was:
            sentence = _("The daily sweep will act on its “%s” list with no person deciding.")
            yield Effect(sentence % leg.label, is_dangerous=True)
        elif was and not will_be:
            yield Effect(_("The daily sweep will no longer act on its “%s” list.") % leg.label)


def _programmes(old: Policy, new: Policy) -> Iterator[Effect]:
    before, after = old[Reviews].programmes, new[Reviews].programmes
    for code, programme in (before | after).items():
        name = localize(programme.name)
        if code not in before:
            yield Effect(_("%s is a new program.") % name)
        elif code not in after:
            yield Effect(_("The program %s is removed.") % name)
        elif (was := before[code]) != programme:
            live = _agreements().filter(programme=code, status__in=LIVE).count()
            words = {"name": name, "count": live}
            cycles = {(each.paper_months, each.renewal_months) for each in (was, programme)}
            if len(cycles) > 1:
                sentence = _(
                    "%(name)s has a new review schedule. Open reviews keep their dates, and later "
                    "ones follow it. Agreements in force: %(count)d."
                )
                yield Effect(sentence % words)
            if programme.closed and not was.closed:
                sentence = _(
                    "%(name)s takes no new agreements. Agreements that continue: %(count)d."
                )
                yield Effect(sentence % words)


def _reasons(old: Policy, new: Policy) -> Iterator[Effect]:
    for status in Status:
        for code, name in old[Reviews].reasons_for(status).items():
            if code in new[Reviews].reasons_for(status):
                continue
            used = _agreements().filter(status=status, status_reason=code).count()
            awaited = Review.objects.filter(
                SUBMITTED,
                unrestricted("agreement__case"),
                findings__outcome=status,
                findings__reason=code,
            ).count()
            sentence = _(
                "The reason “%(name)s” is removed. Agreements that will show only its code: "
                "%(used)d. Submitted findings that must be returned: %(awaited)d."
            )
            if not (used or awaited):
                sentence = _("The reason “%(name)s” is removed. No agreement has it now.")
            words = {"name": localize(name), "used": used, "awaited": awaited}
            yield Effect(sentence % words, is_dangerous=bool(used or awaited))


def _languages(old: Policy, new: Policy) -> Iterator[Effect]:
    if (old.agency.languages, old[Notices]) == (new.agency.languages, new[Notices]):
        return
    tied = Tie.objects.filter(unrestricted("case")).values("recipient")
    counted = Recipient.objects.filter(pk__in=tied)
    readers = dict(counted.values_list("language").annotate(Count("pk")))
    for language in dict.fromkeys([*new.agency.languages, *readers]):
        name, wordings = language_name(language, new), new[Notices].wording.values()
        lacking = sum(language not in w.body or language not in w.subject for w in wordings)
        words = {"language": name, "kinds": lacking, "readers": readers.get(language, 0)}
        if lacking:
            sentence = _(
                "Notices with no wording in %(language)s, which go in another language: "
                "%(kinds)d. Recipients who read it: %(readers)d."
            )
            yield Effect(sentence % words, is_dangerous=True)
        elif language in old.agency.languages and language not in new.agency.languages:
            sentence = _(
                "%(language)s can no longer be chosen. Recipients who read it: %(readers)d."
            )
            yield Effect(sentence % words, is_dangerous=True)


def _authority(old: Policy, new: Policy) -> Iterator[Effect]:
    for code, action in sorted(ACTIONS.items()):
        before, after = (each[Matrix].floors.get(code, {}) for each in (old, new))
        if before == after:
            continue
        name = f"“{getattr(action, 'label', action.done)}” ({code})"
        gained = _("Who gains %(action)s: %(grants)s. People now: %(count)d.")
        lost = _("Who loses %(action)s: %(grants)s. People now: %(count)d.")
        for sentence, wider, narrower in ((gained, after, before), (lost, before, after)):
            if grants := [each for each in _grants(wider) if each not in _grants(narrower)]:
                people = Person.objects.filter(_can(wider), ~_can(narrower), is_active=True)
                names: list[Any] = [f"{role.label} ({at.label.lower()})" for role, at in grants]
                listed = get_text_list(names, _("and"))
                words = {"action": name, "grants": listed, "count": people.count()}
                yield Effect(sentence % words, is_dangerous=sentence is gained)
        if not Person.objects.filter(_can(after), is_active=True).exists():
            yield Effect(_("Nobody will be able to use %s.") % name, is_dangerous=True)


def _grants(floors: dict[Role, Level]) -> list[tuple[Role, Level]]:
    return [(role, at) for role, floor in floors.items() for at in Level if RANK[at] >= RANK[floor]]


def _can(floors: dict[Role, Level]) -> Q:
    """Match the people who have a grant at or above one of these levels."""
    each = (Q(permission__codename=role, content_object__level=at) for role, at in _grants(floors))
    return has_grant(Q(Q(pk=0), *each, _connector=Q.OR))
