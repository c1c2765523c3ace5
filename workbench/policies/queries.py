"""What became of each version of the policy."""

from typing import Any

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
    proposed = PolicyVersion.visible_to(access).filter(parent=access.policy.version)
    return proposed.exclude(pk__in=_ids_after("policy.withdraw")).defer("text").order_by("pk")


def own_proposals(access: AccessContext) -> QuerySet[PolicyVersion]:
    """Return every version that this person proposed, oldest first."""
    own = _ids_after("policy.propose", actor=access.person)
    return PolicyVersion.objects.filter(pk__in=own).order_by("pk")


def own_open_proposal(access: AccessContext) -> PolicyVersion | None:
    return own_proposals(access).filter(pk__in=open_proposals(access)).last()


def own_overtaken_proposal(access: AccessContext) -> PolicyVersion | None:
    """Return their latest proposal, if another version was published in its place."""
    latest = own_proposals(access).exclude(pk__in=_ids_after("policy.withdraw")).last()
    return latest if latest and statuses(access)[latest.pk] == VersionStatus.UNUSED else None


def _ids_after(action: str, **filters: Any) -> QuerySet[Entry, Any]:
    """Return the ids of the versions on which this action was taken."""
    entries = Entry.objects.filter(subject_type="policyversion", action=action, **filters)
    return entries.values("subject_id")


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
