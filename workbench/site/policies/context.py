"""What a version's page shows."""

from difflib import unified_diff
from typing import Any

from deliveries.policy import Notices
from workbench.authority.models import PolicyVersion
from workbench.authority.offers import offer
from workbench.authority.standing import Standing
from workbench.site.policies import effects, samples, versions
from workbench.site.policies.versions import Fate


def version_context(standing: Standing, version: PolicyVersion) -> dict[str, Any]:
    fate = versions.fates(standing)[version.pk]
    parent = PolicyVersion.visible_to(standing).filter(pk=version.parent_id or 0).first()
    context = {
        "version": version,
        "fate": fate,
        "tone": versions.TONES.get(fate, "plain"),
        "difference": difference(parent.text, version.text) if parent else [],
        "offers": [] if fate == Fate.IN_FORCE else [offer(standing, "policy.revise", version)],
    }
    if fate != Fate.PROPOSED:
        return context
    old, new = standing.policy, versions.opened(version)
    reworded = [k for k, w in new[Notices].wording.items() if w != old[Notices].wording[k]]
    return context | {
        "is_proposed": True,
        "offers": [offer(standing, code, version) for code in ("policy.revise", "policy.withdraw")],
        "effects": effects.of(standing, new),
        "candidates": effects.candidates(standing, new),
        "reworded": samples.notices(new, standing.today, reworded),
    }


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """Each line's sign and text. The sign @ stands for lines that are left out."""
    return [(line[0], line[1:]) for line in unified_diff(old.split("\n"), new.split("\n"))][3:]
