"""Bring a stored policy up to this build, and keep the agency's own values and comments."""

from workbench.authority import policy
from workbench.authority.models import PolicyVersion
from workbench.authority.policy import Keys, default_text_for, read_toml, value_at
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


def former_defaults(text: str) -> list[Keys]:
    """Return the keys of the wording that this text still has as an earlier build shipped it."""
    document = read_toml(text)
    digests = {("notices", "wording", *keys): start for keys, start in FORMER_WORDING.items()}
    return [
        keys
        for keys, start in digests.items()
        if digest(value_at(document, keys) or "").startswith(start)
    ]


def with_defaults(text: str, settings: list[Keys]) -> str:
    """Return the text with this build's default for each of these settings."""
    upgraded = editing.copy_settings(text, settings, source=default_text_for(read_toml(text)))
    policy.parse_stored(upgraded)  # Once published, a text that cannot be opened stops everything.
    return upgraded


def editable_text(version: PolicyVersion, in_force: PolicyVersion) -> str:
    """Return a version's text as a valid proposal to this build.

    Settings that the version never knew of are copied from the one in force.
    """
    current = read_toml(in_force.text)
    added = [keys for keys in missing_settings(version) if value_at(current, keys) is not None]
    text = editing.copy_settings(version.text, added, source=in_force.text)
    retired = list(policy.retired_keys(read_toml(text), _default_for(text)))
    return editing.remove_settings(text, retired)


def _default_for(text: str) -> policy.Document:
    return read_toml(default_text_for(read_toml(text)))
