"""Bringing a stored text up to this build, and leaving the agency's own lines as they are."""

import tomllib

from workbench.authority import policy
from workbench.authority.models import PolicyVersion
from workbench.authority.policy import Keys
from workbench.authority.tokens import digest
from workbench.policies import editing

# The notice wording that version 0.1.0 shipped and that has since changed, by the start of its
# digest. A stored text that still matches is the old default, not the agency's own.
FORMER_WORDING = {
    ("continued", "body", "en"): "d7d5e9f75a9ddc45",
    ("continued", "body", "ko"): "3e15682ef05349aa",
    ("continued_with_changes", "body", "en"): "a35bf4bf6138ddea",
    ("continued_with_changes", "body", "ko"): "24a3f272a9f5f89d",
    ("activated", "body", "en"): "c0fb6b9c043b617b",
    ("activated", "body", "ko"): "94128faedcdda5a9",
    ("reinstated", "body", "en"): "d23cfa559c85f1df",
    ("reinstated", "body", "ko"): "2830786c84d06d9e",
    ("corrected", "body", "en"): "508455239f0fd436",
    ("corrected", "body", "ko"): "8f28c0a715839065",
}


def missing_settings(version: PolicyVersion) -> list[Keys]:
    """The build's parts that this version lacks, but for those that an earlier one had.

    A part that was there once was taken out on purpose, and stays out.
    """
    document = policy.read_toml(version.text)
    lacking = list(policy.missing_keys(document, tomllib.loads(policy.default_text_for(document))))
    earlier = PolicyVersion.objects.filter(pk__lt=version.pk).order_by("pk")
    for text in earlier.values_list("text", flat=True).iterator(chunk_size=10):
        if not any(map(policy.is_optional, lacking)):
            break
        had = tomllib.loads(text)
        lacking = [
            k for k in lacking if not policy.is_optional(k) or policy.value_at(had, k) is None
        ]
    return [k for k in lacking if not any(k[:depth] in lacking for depth in range(1, len(k)))]


def extended(version: PolicyVersion, parts: list[Keys], *, source: str = "") -> str:
    """Its text with these parts, as `source` has them. That is the default text unless given."""
    text = version.text
    source = source or policy.default_text_for(tomllib.loads(text))
    offered = tomllib.loads(source)
    for keys in parts:
        if policy.value_at(offered, keys) is not None:
            text = editing.add(text, keys, source)
    return text


def former_defaults(text: str) -> list[Keys]:
    """Return the keys of the wording that this text still has as an earlier build shipped it."""
    document = tomllib.loads(text)
    digests = {("notices", "wording", *keys): start for keys, start in FORMER_WORDING.items()}
    return [
        keys
        for keys, start in digests.items()
        if digest(policy.value_at(document, keys) or "").startswith(start)
    ]


def with_new_defaults(text: str) -> str:
    """Return the text with this build's wording wherever it has an earlier build's."""
    source = policy.default_text_for(tomllib.loads(text))
    for keys in former_defaults(text):
        text = editing.replace(text, keys, source)
    return text


def editable(version: PolicyVersion, in_force: PolicyVersion) -> str:
    """Its text as a proposal to this build. What it never knew of stays as it is in force."""
    text = extended(version, missing_settings(version), source=in_force.text)
    document = tomllib.loads(text)
    for keys in policy.retired_keys(document, tomllib.loads(policy.default_text_for(document))):
        text = editing.remove(text, keys)
    return text
