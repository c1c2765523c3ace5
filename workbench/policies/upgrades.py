"""Bring a stored policy up to this build, and keep the agency's own values and comments."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from workbench.authority import policy
from workbench.authority.models import PolicyVersion
from workbench.authority.policy import Document, Keys, default_text_for, read_toml, value_at
from workbench.authority.tokens import digest
from workbench.policies import editing

# Each text that an earlier build shipped and that has since changed, as the start of the digest of
# its keys and itself. A stored text that still matches is the old default, not the agency's own.
FORMER_DEFAULTS = Path(__file__).with_name("former_defaults.txt")
SPANISH = "es"
LANGUAGES = ("agency", "languages")
# It came with the Spanish wording. A policy that has it and lacks Spanish does so by choice.
SINCE_SPANISH = ("notice_sentences", "contact")


class Upgrade(NamedTuple):
    text: str
    changed: list[Keys]
    # The agency's own wording, beside which a default would say something else in Spanish.
    without_spanish: list[Keys]

    @property
    def summary(self) -> list[str]:
        """Name what changed, with each notice once however many of its texts did."""
        shortened = (keys[:3] if keys[0] == "notices" else keys for keys in self.changed)
        names = (re.sub(r"\.(en|ko|es)$", "", ".".join(keys)) for keys in shortened)
        return list(dict.fromkeys(names))


def missing_settings(version: PolicyVersion) -> list[Keys]:
    """Return the settings and tables that this build has and this version lacks.

    An optional setting that an earlier version had was taken out on purpose, and stays out.
    """
    missing = list(policy.missing_keys(read_toml(version.text), _default_for(version.text)))
    earlier = PolicyVersion.objects.filter(pk__lt=version.pk).order_by("pk")
    for text in earlier.values_list("text", flat=True).iterator(chunk_size=10):
        if not (optional := list(filter(policy.is_optional, missing))):
            break
        document = read_toml(text)
        removed = {keys for keys in optional if value_at(document, keys) is not None}
        missing = [keys for keys in missing if keys not in removed]
    # A missing table stands for everything in it.
    return [k for k in missing if not any(k[:depth] in missing for depth in range(1, len(k)))]


def upgrade(version: PolicyVersion) -> Upgrade:
    """Return the version's text with this build's new settings and new default wording."""
    if not (added := missing_settings(version)):
        return Upgrade(version.text, [], [])
    source = default_text_for(read_toml(version.text))
    stored, default = read_toml(version.text), read_toml(source)
    former = set(FORMER_DEFAULTS.read_text().split())
    reworded = [
        keys
        for keys in policy.leaf_keys(default)
        if digest(f"{'.'.join(keys)} {value_at(stored, keys)}")[:10] in former
    ]
    text, changed = version.text, added + reworded
    without_spanish: list[Keys] = []
    languages = value_at(stored, LANGUAGES)
    if value_at(stored, SINCE_SPANISH) is None and "en" in languages:
        translated, without_spanish = _spanish_to_add(stored, default, reworded)
        changed += translated
        if not any(each.partition("_")[0] == SPANISH for each in languages):
            text = editing.set_value(text, LANGUAGES, [*languages, SPANISH])
    upgraded = editing.copy_settings(text, changed, source=source)
    policy.parse_stored(upgraded)  # Once published, a text that cannot be opened stops everything.
    if text != version.text:
        changed.append(LANGUAGES)
    return Upgrade(upgraded, changed, without_spanish)


def _spanish_to_add(
    stored: Document, default: Document, reworded: list[Keys]
) -> tuple[list[Keys], list[Keys]]:
    """Return the keys of the Spanish defaults to add, and of the wording that gets none."""
    # A notice's subject and body are judged together, so that none is half translated.
    groups = defaultdict(list)
    for *keys, language in policy.leaf_keys(default):
        phrase = tuple(keys)
        if language == SPANISH and value_at(stored, phrase):
            groups[phrase[:-1] if phrase[0] == "notices" else phrase].append(phrase)
    to_add, own = [], []
    for group, phrases in groups.items():
        lacking = [(*each, SPANISH) for each in phrases if SPANISH not in value_at(stored, each)]
        english = [(*each, "en") for each in phrases]
        is_default = all(
            k in reworded or value_at(stored, k) == value_at(default, k) for k in english
        )
        if is_default and len(lacking) == len(phrases):
            to_add += lacking
        elif lacking:
            own.append(group)
    return to_add, own


def editable_text(version: PolicyVersion, in_force: PolicyVersion) -> str:
    """Return a version's text as a valid proposal to this build.

    Settings that the version never knew of are copied from the one in force.
    """
    current = read_toml(in_force.text)
    added = [keys for keys in missing_settings(version) if value_at(current, keys) is not None]
    text = editing.copy_settings(version.text, added, source=in_force.text)
    retired = list(policy.retired_keys(read_toml(text), _default_for(text)))
    return editing.remove_settings(text, retired)


def _default_for(text: str) -> Document:
    return read_toml(default_text_for(read_toml(text)))
