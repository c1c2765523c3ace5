from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from workbench.authority import policy
from workbench.authority.access import AccessContext
from workbench.authority.forms import ActionForm
from workbench.authority.models import PolicyVersion
from workbench.forms.fields import NoteField
from workbench.policies import line_numbers, queries, upgrades
from workbench.policies.merging import merge_lines

MAX_FAULTS = 20


def fault_messages(text: str, access: AccessContext) -> list[str]:
    """Return every reason why this text cannot be put in force now, each with its line."""
    faults: list[policy.PolicyFault] = []
    try:
        sections = policy.parse(text)
    except policy.InvalidPolicy as invalid:
        faults, sections = list(invalid.faults), {}
    else:
        document = policy.read_toml(text)
        for keys in policy.leaf_keys(document):
            # Nobody could choose a blank name from a list.
            if isinstance(value := policy.value_at(document, keys), str) and not value.strip():
                faults.append(policy.PolicyFault(keys, str(_("It is empty."))))
    for section in sections.values():
        try:
            section.check_proposal(access.policy)
        except policy.InvalidPolicy as invalid:
            faults += invalid.faults
    return line_numbers.with_line_numbers(faults[:MAX_FAULTS], text)


def _starting_text(version: PolicyVersion | None, in_force: PolicyVersion) -> str:
    """Return the text that the editor opens with.

    A proposal that a later publication overtook opens as its own changes to the policy in force.
    Its whole text would undo that publication.
    """
    text = upgrades.editable_text(version or in_force, in_force)
    if version and version.parent and version.pk not in queries.published_ids(in_force.pk):
        base, now = (upgrades.editable_text(each, in_force) for each in (version.parent, in_force))
        return merge_lines(base, mine=text, theirs=now).text
    return text


class ProposalForm(ActionForm):
    """The editor. It starts from its subject's text or, with no subject, from the one in force."""

    text = NoteField(
        label=_("The policy, as TOML"),
        max_length=200_000,
        strip=False,  # Or the lines that errors name would not be the ones that were typed.
        widget=forms.Textarea(attrs={"rows": 30, "class": "source", "spellcheck": "false"}),
    )

    def configure_fields(self) -> None:
        in_force = self.access.gate.policy
        self.initial = {"text": lambda: _starting_text(self.subject, in_force)}

    def merge(self, policy_version: int) -> None:
        """Bring into the typed text what was published after this form was opened."""
        then = PolicyVersion.objects.get(pk=policy_version)
        earlier, now = (_starting_text(None, each) for each in (then, self.access.gate.policy))
        typed = self.data.get("text", "").replace("\r\n", "\n")
        merged = merge_lines(earlier, mine=typed, theirs=now)
        cast(Any, self.data)["text"] = merged.text
        label = str(self["text"].label)
        if merged.text != typed:
            self.updated.append(label)
        if merged.dropped:
            self.contested.append((label, "\n".join(merged.dropped)))

    def clean_text(self) -> str:
        text = self.cleaned_data["text"].rstrip() + "\n"
        if text.strip() == self.access.gate.policy.text.strip():
            raise forms.ValidationError(_("This is the policy that is already in force."))
        if faults := fault_messages(text, self.access):
            raise forms.ValidationError(faults)
        return str(text)
