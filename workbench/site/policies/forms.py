from collections.abc import Iterator

from django import forms
from django.utils.translation import gettext_lazy as _

from workbench.authority import policy
from workbench.authority.forms import ActionForm
from workbench.authority.standing import Standing
from workbench.pages.fields import NoteField
from workbench.site.policies import outline, upgrades

MOST_FAULTS = 20


def faults_of(text: str, standing: Standing) -> list[str]:
    """Why this text cannot be put in force now, each with its line."""
    faults: list[policy.Fault] = []
    try:
        sections = policy.parse(text)
    except policy.Faulty as faulty:
        faults, sections = list(faulty.faults), {}
    else:
        faults += _blanks(policy.read(text))
    for section in sections.values():
        try:
            section.require_fit(standing.policy)
        except policy.Faulty as faulty:
            faults += faulty.faults
    return outline.located(faults[:MOST_FAULTS], text)


def _blanks(document: policy.Document) -> Iterator[policy.Fault]:
    """A programme or a reason with no name could not be chosen, nor a notice signed."""
    for keys in outline.leaves(document, ()):
        if isinstance(value := policy.find(document, keys), str) and not value.strip():
            yield policy.Fault(keys, str(_("It is empty.")))


class ProposalForm(ActionForm):
    """It starts from its subject or, with none, from the version in force."""

    text = NoteField(
        label=_("The policy, as TOML"),
        max_length=200_000,
        strip=False,  # Or the lines that errors name would not be the ones that were typed.
        widget=forms.Textarea(attrs={"rows": 30, "class": "source", "spellcheck": "false"}),
    )

    def fit(self) -> None:
        in_force = self.standing.gate.policy
        self.initial = {"text": lambda: upgrades.editable(self.subject or in_force, in_force)}

    def clean_text(self) -> str:
        text = self.cleaned_data["text"].rstrip() + "\n"
        if text.strip() == self.standing.gate.policy.text.strip():
            raise forms.ValidationError(_("This is the policy that is already in force."))
        if faults := faults_of(text, self.standing):
            raise forms.ValidationError(faults)
        return str(text)
