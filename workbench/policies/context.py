"""The context of a version's page, which is also the page of the action that publishes it."""

from difflib import unified_diff
from typing import Any

from deliveries.policy import Notices
from workbench.authority.access import AccessContext
from workbench.authority.models import PolicyVersion
from workbench.policies import effects, queries, samples
from workbench.policies.queries import VersionStatus
from workbench.ui.offers import offer


def version_context(access: AccessContext, version: PolicyVersion) -> dict[str, Any]:
    status = queries.statuses(access)[version.pk]
    parent = PolicyVersion.visible_to(access).filter(pk=version.parent_id or 0).first()
    context = {
        "version": version,
        "status": status,
        "tone": queries.TONES.get(status, "plain"),
        "difference": difference(parent.text, version.text) if parent else [],
        "offers": []
        if status == VersionStatus.IN_FORCE
        else [offer(access, "policy.revise", version)],
    }
    if status != VersionStatus.PROPOSED:
        return context
    new = queries.as_policy(version)
    before, after = access.policy[Notices].wording, new[Notices].wording
    reworded = [kind for kind in after if after[kind] != before[kind]]
    return context | {
        "is_proposed": True,
        "offers": [offer(access, code, version) for code in ("policy.revise", "policy.withdraw")],
        "effects": [*effects.reversals(access, version), *effects.of_policy(access, new)],
        "candidates": effects.sweep_candidates(access, new),
        "reworded": samples.notices(new, access.today, reworded),
    }


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """Return each line of a diff as its sign and text. The sign @ marks lines that are left out."""
    return [(line[0], line[1:]) for line in unified_diff(old.split("\n"), new.split("\n"))][3:]
