"""What became of each version of the policy."""

from django.db import models
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from workbench.authority import policy
from workbench.authority.access import AccessContext
from workbench.authority.models import PolicyVersion
from workbench.journal.models import Entry


class VersionStatus(models.TextChoices):
    IN_FORCE = "in_force", _("In force")
    PROPOSED = "proposed", _("Proposed")
    REPLACED = "replaced", _("Was in force")
    UNUSED = "unused", _("Never published")

    @property
    def tone(self) -> str:
        return {"in_force": "good", "proposed": "info"}.get(self.value, "plain")


def open_proposals(access: AccessContext) -> QuerySet[PolicyVersion]:
    """Return the proposals that were written from the version in force, and not withdrawn."""
    withdrawn = Entry.objects.filter(subject_type="policyversion", action="policy.withdraw")
    proposed = PolicyVersion.visible_to(access).filter(parent=access.policy.version)
    return proposed.exclude(pk__in=withdrawn.values("subject_id")).defer("text").order_by("pk")


def is_own_proposal(access: AccessContext, version: PolicyVersion) -> bool:
    proposals = Entry.objects.filter(subject_type="policyversion", action="policy.propose")
    return proposals.filter(subject_id=version.pk, actor=access.person).exists()


def statuses(access: AccessContext) -> dict[int, VersionStatus]:
    """Return the status of every version, by its id."""
    found = dict.fromkeys(PolicyVersion.objects.values_list("pk", flat=True), VersionStatus.UNUSED)
    found |= {each.pk: VersionStatus.PROPOSED for each in open_proposals(access)}
    found |= dict.fromkeys(published_ids(access.policy.version), VersionStatus.REPLACED)
    return found | {access.policy.version: VersionStatus.IN_FORCE}


def published_ids(in_force: int) -> list[int]:
    """Return the ids of the version in force and of those before it, newest first.

    Only a child of the one in force is ever published, so following the parents finds them all.
    """
    parents, chain = dict(PolicyVersion.objects.values_list("pk", "parent")), [in_force]
    while earlier := parents[chain[-1]]:
        chain.append(earlier)
    return chain


def as_policy(version: PolicyVersion) -> policy.Policy:
    """Parse a version without `policy.load`, whose cache is for the version in force."""
    return policy.Policy(version.pk, policy.parse_stored(version.text))


def languages_with_default_name(in_force: policy.Policy) -> list[str]:
    """Return the languages in which the agency still has the default's placeholder name."""
    agency = in_force.agency
    default = policy.Agency.default_text()
    return [
        each for each in agency.languages if f'"{policy.localize(agency.name, each)}"' in default
    ]
