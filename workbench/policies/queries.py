"""What became of each version of the policy."""

from django.db import models
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from workbench.authority import policy
from workbench.authority.access import AccessContext
from workbench.authority.models import PolicyVersion
from workbench.journal.models import Entry


class Fate(models.TextChoices):
    IN_FORCE = "in_force", _("In force")
    PROPOSED = "proposed", _("Proposed")
    REPLACED = "replaced", _("Was in force")
    UNUSED = "unused", _("Never published")


TONES = {Fate.IN_FORCE: "good", Fate.PROPOSED: "info"}


def open_proposals(access: AccessContext) -> QuerySet[PolicyVersion]:
    """The proposals that can be published: written from the one in force, and not withdrawn."""
    withdrawn = Entry.objects.filter(subject_type="policyversion", action="policy.withdraw")
    proposed = PolicyVersion.visible_to(access).filter(parent=access.policy.version)
    return proposed.exclude(pk__in=withdrawn.values("subject_id")).defer("text").order_by("pk")


def is_own(access: AccessContext, version: PolicyVersion) -> bool:
    proposals = Entry.objects.filter(subject_type="policyversion", action="policy.propose")
    return proposals.filter(subject_id=version.pk, actor=access.person).exists()


def fates(access: AccessContext) -> dict[int, Fate]:
    found = dict.fromkeys(PolicyVersion.objects.values_list("pk", flat=True), Fate.UNUSED)
    found |= dict.fromkeys(open_proposals(access).values_list("pk", flat=True), Fate.PROPOSED)
    found |= dict.fromkeys(published(access.policy.version), Fate.REPLACED)
    return found | {access.policy.version: Fate.IN_FORCE}


def published(in_force: int) -> list[int]:
    """Return the ids of the version in force and of those before it, newest first.

    Only a child of the one in force is ever published, so the published form one line.
    """
    parents, line = dict(PolicyVersion.objects.values_list("pk", "parent")), [in_force]
    while earlier := parents[line[-1]]:
        line.append(earlier)
    return line


def opened(version: PolicyVersion) -> policy.Policy:
    """Past the cache, which is for the one in force."""
    return policy.Policy(version.pk, policy.parse_stored(version.text))


def languages_with_default_name(in_force: policy.Policy) -> list[str]:
    """The languages whose notices are still signed with the default's stand-in."""
    agency = in_force.agency
    default = policy.Agency.default_text()
    return [
        each for each in agency.languages if f'"{policy.localize(agency.name, each)}"' in default
    ]
