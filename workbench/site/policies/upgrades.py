"""Bringing a stored text up to this build, and leaving the agency's own lines as they are."""

import tomllib

from workbench.authority import policy
from workbench.authority.models import PolicyVersion
from workbench.authority.policy import Keys
from workbench.site.policies import editing


def additions(version: PolicyVersion) -> list[Keys]:
    """The build's parts that this version lacks, but for those that an earlier one had.

    A part that was there once was taken out on purpose, and stays out.
    """
    document = policy.read(version.text)
    lacking = list(policy.absent(document, tomllib.loads(policy.default_text_for(document))))
    earlier = PolicyVersion.objects.filter(pk__lt=version.pk).order_by("pk")
    for text in earlier.values_list("text", flat=True).iterator(chunk_size=10):
        if not any(map(policy.is_optional, lacking)):
            break
        had = tomllib.loads(text)
        lacking = [k for k in lacking if not policy.is_optional(k) or policy.find(had, k) is None]
    return [k for k in lacking if not any(k[:depth] in lacking for depth in range(1, len(k)))]


def extended(version: PolicyVersion, parts: list[Keys], *, source: str = "") -> str:
    """Its text with these parts, as `source` has them. That is the default text unless given."""
    text = version.text
    source = source or policy.default_text_for(tomllib.loads(text))
    offered = tomllib.loads(source)
    for keys in parts:
        if policy.find(offered, keys) is not None:
            text = editing.add(text, keys, source)
    return text


def editable(version: PolicyVersion, in_force: PolicyVersion) -> str:
    """Its text as a proposal to this build. What it never knew of stays as it is in force."""
    text = extended(version, additions(version), source=in_force.text)
    document = tomllib.loads(text)
    for keys in policy.retired(document, tomllib.loads(policy.default_text_for(document))):
        text = editing.remove(text, keys)
    return text
