"""What a version's page shows."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Any

from django.utils.translation import gettext as _

from deliveries.policy import Notices
from workbench.authority.access import AccessContext
from workbench.authority.models import PolicyVersion
from workbench.authority.policy import leaf_keys, read_toml, value_at
from workbench.policies import effects, queries, samples
from workbench.policies.queries import Fate
from workbench.ui.offers import offer

RECENT_VERSIONS = 10


def version_context(access: AccessContext, version: PolicyVersion) -> dict[str, Any]:
    fate = queries.fates(access)[version.pk]
    parent = PolicyVersion.visible_to(access).filter(pk=version.parent_id or 0).first()
    context = {
        "version": version,
        "fate": fate,
        "tone": queries.TONES.get(fate, "plain"),
        "difference": difference(parent.text, version.text) if parent else [],
        "offers": [] if fate == Fate.IN_FORCE else [offer(access, "policy.revise", version)],
    }
    if fate != Fate.PROPOSED:
        return context
    old, new = access.policy, queries.opened(version)
    reworded = [k for k, w in new[Notices].wording.items() if w != old[Notices].wording[k]]
    return context | {
        "is_proposed": True,
        "offers": [offer(access, code, version) for code in ("policy.revise", "policy.withdraw")],
        "effects": [*_reversals(access, version), *effects.of(access, new)],
        "candidates": effects.candidates(access, new),
        "reworded": samples.notices(new, access.today, reworded),
    }


def _reversals(access: AccessContext, proposal: PolicyVersion) -> Iterator[effects.Effect]:
    """Warn of each recent publication that this proposal would undo, naming the settings."""
    recent = queries.published(access.policy.version)[: RECENT_VERSIONS + 1]
    texts = dict(PolicyVersion.objects.filter(pk__in=recent).values_list("pk", "text"))
    documents = [read_toml(texts[pk]) for pk in recent]
    proposed, in_force = read_toml(proposal.text), documents[0]
    settings = {*leaf_keys(proposed, ()), *leaf_keys(in_force, ())}
    changed = {keys for keys in settings if value_at(proposed, keys) != value_at(in_force, keys)}
    for pk, before in zip(recent, documents[1:], strict=False):
        if undone := {
            keys for keys in changed if value_at(proposed, keys) == value_at(before, keys)
        }:
            words = {"version": pk, "settings": ", ".join(sorted(map(".".join, undone)))}
            sentence = _("This undoes what version %(version)d changed: %(settings)s.")
            yield effects.Effect(sentence % words, is_dangerous=True)
            changed -= undone


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """Each line's sign and text. The sign @ stands for lines that are left out."""
    return [(line[0], line[1:]) for line in unified_diff(old.split("\n"), new.split("\n"))][3:]
