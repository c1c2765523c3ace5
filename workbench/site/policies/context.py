"""What a version's page shows."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Any

from django.utils.translation import gettext as _

from deliveries.policy import Notices
from workbench.authority.models import PolicyVersion
from workbench.authority.offers import offer
from workbench.authority.policy import find, read
from workbench.authority.standing import Standing
from workbench.site.policies import effects, samples, versions
from workbench.site.policies.outline import leaves
from workbench.site.policies.versions import Fate

RECENT_VERSIONS = 10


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
        "effects": [*_reversals(standing, version), *effects.of(standing, new)],
        "candidates": effects.candidates(standing, new),
        "reworded": samples.notices(new, standing.today, reworded),
    }


def _reversals(standing: Standing, proposal: PolicyVersion) -> Iterator[effects.Effect]:
    """Warn of each recent publication that this proposal would undo, naming the settings."""
    recent = versions.published(standing.policy.version)[: RECENT_VERSIONS + 1]
    texts = dict(PolicyVersion.objects.filter(pk__in=recent).values_list("pk", "text"))
    documents = [read(texts[pk]) for pk in recent]
    proposed, in_force = read(proposal.text), documents[0]
    settings = {*leaves(proposed, ()), *leaves(in_force, ())}
    changed = {keys for keys in settings if find(proposed, keys) != find(in_force, keys)}
    for pk, before in zip(recent, documents[1:], strict=False):
        if undone := {keys for keys in changed if find(proposed, keys) == find(before, keys)}:
            words = {"version": pk, "settings": ", ".join(sorted(map(".".join, undone)))}
            sentence = _("This undoes what version %(version)d changed: %(settings)s.")
            yield effects.Effect(sentence % words, is_grave=True)
            changed -= undone


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """Each line's sign and text. The sign @ stands for lines that are left out."""
    return [(line[0], line[1:]) for line in unified_diff(old.split("\n"), new.split("\n"))][3:]
