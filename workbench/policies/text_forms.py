"""Forms that edit some of the policy's texts in each language, so that nobody needs TOML."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.kinds import KIND_LABELS
from deliveries.labels import language_name
from deliveries.notices import Notice
from deliveries.policy import PLACEHOLDER, Notices, Wording, fault_of
from workbench.authority.forms import ActionForm
from workbench.authority.policy import Keys, LocalizedText
from workbench.forms.fields import CONTROL, NoteField
from workbench.policies import placeholders, previews, queries

MAX_LINE = 200
MAX_BODY = 3000  # This leaves room for the placeholders' values in one Telegram message.
LABELS = {"name": _("Name in %s"), "subject": _("Subject in %s"), "body": _("Body in %s")}


class TextsForm(ActionForm):
    """It starts from this person's own open proposal, so that one edit never undoes another."""

    table: Keys  # The table of the policy that holds the texts.

    def texts(self) -> dict[str, LocalizedText]:
        """Return the texts to edit, by their keys in `table`."""
        raise NotImplementedError

    def configure_fields(self) -> None:
        self.draft = queries.own_open_proposal(self.access)
        self.policy = queries.as_policy(self.draft) if self.draft else self.access.policy
        self.settings: dict[str, Keys] = {}
        texts = self.texts()
        for language in self.policy.agency.languages:
            for part, words in texts.items():
                name, text = f"{part}_{language}", words.get(language, "")
                field = NoteField(max_length=200_000) if part == "body" else forms.CharField()
                field.label = LABELS[part] % language_name(language, self.policy)
                field.initial = field.to_python(text if part == "body" else " ".join(text.split()))
                field.required = bool(text)
                field.widget.attrs["lang"] = language.replace("_", "-")
                self.fields[name] = field
                self.settings[name] = (*self.table, part, language)
        # `content` reads these, to tell a second press from different answers.
        vars(self)["base_fields"] = self.fields

    def changes(self) -> dict[str, str]:
        """Return the valid answers that differ from what the form opened with, by field."""
        changed = (name for name in self.changed_data if name in self.settings)
        return {name: self.cleaned_data[name] for name in changed if self.cleaned_data.get(name)}

    def clean(self) -> dict[str, Any]:
        # A text that is left as it was is not judged, since the TOML editor allows more.
        for name, text in self.changes().items():
            if fault := self.fault(name, text):
                self.add_error(name, fault)
        return self.cleaned_data

    def fault(self, name: str, text: str) -> str:
        """Return why this field's new text cannot be used, or a blank if it can."""
        words = {"length": len(text), "limit": MAX_BODY if name.startswith("body") else MAX_LINE}
        if words["length"] > words["limit"]:
            sentence = gettext("This has %(length)s characters, and the most allowed is %(limit)s.")
            return sentence % words
        if CONTROL.search(text.replace("\n", "").replace("\t", "")):
            return gettext("This has a control character. Remove it.")
        return ""


class AgencyNameForm(TextsForm):
    table = ("agency",)

    def texts(self) -> dict[str, LocalizedText]:
        return {"name": self.policy.agency.name}


class WordingForm(TextsForm):
    kind = forms.ChoiceField(label=_("Notice"), widget=forms.HiddenInput)

    def texts(self) -> dict[str, LocalizedText]:
        wordings = self.policy[Notices].wording
        self.choose("kind", {kind: kind for kind in wordings})
        asked = self.data.get("kind") or self.initial.get("kind")
        self.code = self.initial["kind"] = asked if asked in wordings else next(iter(wordings))
        self.table = (Notices.key, "wording", self.code)
        self.title = KIND_LABELS[self.code]
        self.placeholders = placeholders.explained(self.code)
        return dict(wordings[self.code])

    def fault(self, name: str, text: str) -> str:
        return super().fault(name, text) or fault_of(self.code, text)

    def clean(self) -> dict[str, Any]:
        answers = super().clean()
        for language in self.policy.agency.languages:
            pair = subject, body = f"subject_{language}", f"body_{language}"
            if self.errors.keys() & pair or not self.changes().keys() & pair:
                continue
            used = PLACEHOLDER.findall(f"{answers[subject]} {answers[body]}")
            if not (answers[subject] and answers[body]):
                blank = body if answers[subject] else subject
                self.add_error(blank, _("A notice needs both a subject and a body."))
            elif missing := sorted(placeholders.required(self.code).difference(used)):
                names = ", ".join(f"{{{name}}}" for name in missing)
                self.add_error(body, _("The family needs to be told %s. Put it back.") % names)
        return answers

    def languages(self) -> Iterator[tuple[str, str, list[forms.BoundField], Notice | None]]:
        """Yield each language's code, name and fields, with a sample if its wording is valid."""
        for language in self.policy.agency.languages:
            fields = [self[f"subject_{language}"], self[f"body_{language}"]]
            sample = None if any(each.errors for each in fields) else self._sample(language)
            yield language, language_name(language, self.policy), fields, sample

    def _sample(self, language: str) -> Notice | None:
        subject, body = (
            self.cleaned_data[name] if self.is_bound else self[name].initial
            for name in (f"subject_{language}", f"body_{language}")
        )
        if not body:
            return None
        wording = Wording(subject={language: subject}, body={language: body})
        notices = Notices.model_construct(wording={self.code: wording})
        edited = replace(self.policy, sections=self.policy.sections | {Notices.key: notices})
        return previews.sample_notice(self.code, language, edited, self.access.today)
