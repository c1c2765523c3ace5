"""The actions that a person takes through a form, and the base class of their forms."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action, S
from workbench.authority.actors import ActorKind
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.forms.fields import CONTROL, FileField, MissingFile, MoneyField, tidy
from workbench.lazy import StrOrPromise

# In PEM or OpenSSH form, in PuTTY's, or as the secret member of a JSON Web Key.
PRIVATE_KEY = re.compile(
    r"""
    -{0,5}BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY .*? (END\ [A-Z0-9\ ]{0,30}KEY(\ BLOCK)?-{0,5}|\Z)
    | PuTTY-User-Key-File-\d .*? (Private-MAC:\ \w+|\Z)
    | \{ (?=[^{}]{0,9000}"kty") [^{}]{0,9000}? "d"\s*:\s*" [^{}]* \}?
    """,
    re.DOTALL | re.VERBOSE,
)


class ActionForm(forms.Form):
    """The person's own input to an action, and nothing that says who, what or where to."""

    # The browser's own bubbles would stand in for the error summary, which reads better.
    use_required_attribute = False

    def __init__(self, *args: Any, access: AccessContext, subject: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.access = access
        self.subject = subject
        # For a form that went stale: the fields that took someone else's change, by label, and
        # those that both people changed, each with what the other person made it.
        self.updated: list[str] = []
        self.contested: list[tuple[str, str]] = []
        self.configure_fields()
        data = self.data = cast(Any, self.data).copy()
        self.doubled = [name for name in self.fields if self._is_doubled(name)]
        for name, field in self.fields.items():
            # A browser would cut pasted text short without a word. Too much is refused instead.
            field.widget.attrs.pop("maxlength", None)
            if isinstance(field, MoneyField):
                field.currency = access.policy.agency.currency
            if isinstance(field, FileField) and isinstance(data, MultiValueDict):
                field.kept = [(box, box.partition(":")[2]) for box in data.getlist(f"{name}_kept")]
            if _is_line(field) and isinstance(typed := data.get(name), str):
                data[name] = tidy(typed)

    def configure_fields(self) -> None:
        """Set the choices and initial values that depend on the subject or the policy."""

    def narrow_to_rows(self, rows: Sequence[Any]) -> None:
        """Narrow a bulk action's choices to those that suit its rows, before it is drawn."""

    def merge(self, policy_version: int) -> None:
        """Bring into the answers what was published since that version of the policy."""

    def choose(self, name: str, choices: Any) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices

    def full_clean(self) -> None:
        super().full_clean()
        for name, field in self.fields.items():
            self._withhold_secrets(name, field)
            answer = getattr(self, "cleaned_data", {}).get(name)
            if name in self.doubled:
                self.add_error(name, _("This was answered twice, in different ways."))
            elif _is_line(field) and isinstance(answer, str) and CONTROL.search(answer):
                self.add_error(name, _("This has a control character. Remove it."))

    def _withhold_secrets(self, name: str, field: forms.Field) -> None:
        """Refuse an answer that holds a private key, and cut secrets out of what is shown back."""
        typed = self.data.get(name)
        if not isinstance(typed, str) or isinstance(field.widget, forms.PasswordInput):
            return
        if PRIVATE_KEY.search(typed):
            self.errors.pop(name, None)  # Another error might quote it.
            usual = _("That is a private key. It was taken out, and not kept.")
            self.add_error(name, field.error_messages.get("private_key", usual))
        if (safe := without_secrets(field, typed)) != typed:
            cast(Any, self.data)[name] = safe

    def _is_doubled(self, name: str) -> bool:
        """Return whether a field was sent with two values. Django would silently take the last."""
        takes_many = getattr(self.fields[name].widget, "allow_multiple_selected", False)
        answers = self.data.getlist(name) if isinstance(self.data, MultiValueDict) else ()
        return not takes_many and len(set(answers)) > 1

    def content(self) -> str:
        """Return a digest of the answers as sent. It is keyed, since one may be a password."""
        answers = {
            name: field.widget.value_from_datadict(self.data, self.files, name)
            for name, field in self.base_fields.items()
        }
        text = json.dumps(answers, default=lambda file: (file.name, file_digest(file)))
        return salted_hmac("capability", text, algorithm="sha256").hexdigest()


def without_secrets(field: forms.Field | None, typed: str) -> str:
    """Return what may be shown back or kept of an answer.

    A field that knows of other secrets cuts them out in a `without_secrets` method of its own.
    """
    if field and isinstance(field.widget, forms.PasswordInput):
        return ""
    return str(getattr(field, "without_secrets", str)(PRIVATE_KEY.sub("", typed)))


def _is_line(field: forms.Field) -> bool:
    """Return whether a field is one line of text. A password is not: it is taken as it comes."""
    return isinstance(field.widget, forms.TextInput | forms.EmailInput)


def file_digest(file: UploadedFile) -> str:
    if isinstance(file, MissingFile):
        return file.digest
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


class Outcome(NamedTuple):
    """What to tell the person after an action, and where to send them."""

    message: str
    url: str
    # For a bulk action: each row's id, with why it was skipped if it was.
    rows: Sequence[tuple[int, str]] = ()


# The revision of each record that a form showed, under a key such as "review:12".
Pins = dict[str, int | str]


@dataclass(frozen=True)
class Attempt(Generic[S]):
    """A person's valid answers, and what they were looking at when they gave them."""

    access: AccessContext
    subject: S
    answers: dict[str, Any]
    pins: Pins


class FormAction(Action[S]):
    """An action that a person takes through a form, at `/do/<code>/<subject id>/`."""

    label: ClassVar[StrOrPromise]  # The button.
    form: ClassVar[type[ActionForm]] = ActionForm
    success_message: ClassVar[StrOrPromise]  # With a placeholder for the subject's name.
    explanation: ClassVar[StrOrPromise] = ""
    template: ClassVar[str] = "actions/action.html"
    is_dangerous: ClassVar[bool] = False  # Its button is drawn as a warning.
    next_label: ClassVar[StrOrPromise] = ""  # A second button, which leads to `next_url`.

    def lock(self, subject_id: int) -> None:
        """Lock the subject. An action that changes other records too takes all in order here."""
        if self.subject:
            self.subject.lock([subject_id])

    def pinned_records(self, subject: S) -> Iterable[Subject]:
        """Return the records that the form shows. A change to any of them makes it stale."""
        return () if subject is None else (subject,)

    def pinned_text(self, access: AccessContext, subject: S) -> str:
        """Return any text that the form works out and shows. A change to it makes it stale."""
        return ""

    def listed(self, access: AccessContext, subject: S) -> Iterable[int]:
        """Return the ids of the rows behind a total that the form shows, such as a batch's.

        They are stored with the capability, so that the action takes exactly those rows.
        """
        return ()

    def context(self, access: AccessContext, subject: S) -> dict[str, Any]:
        """Return what the template needs besides the form."""
        return {}

    def repeated(self, attempt: Attempt[S]) -> Outcome | None:
        """Return the first result, if this was already done through another copy of the form."""
        return None

    def run(self, proof: Proof, subject: S, answers: dict[str, Any]) -> Outcome:
        """Make the change, and send the person to the subject's page with `success_message`."""
        self.change(proof, subject, answers)
        return Outcome(
            str(self.success_message) % subject, cast(Subject, subject).get_absolute_url()
        )

    def change(self, proof: Proof, subject: S, answers: dict[str, Any]) -> None:
        """Make the change by calling a store function."""
        raise NotImplementedError

    def next_url(self, access: AccessContext, subject_id: int) -> str:
        raise NotImplementedError


class BulkAction(FormAction[None]):
    """Takes another action on each row that was ticked in a list. A refused row is skipped."""

    each: ClassVar[str]  # The code of the action whose proof every row needs.
    open_to = (ActorKind.PERSON,)
    template = "actions/bulk.html"

    @property
    def single(self) -> FormAction[Any]:
        return cast(FormAction[Any], ACTIONS[self.each])

    @property
    def model(self) -> type[Subject]:
        return cast(type[Subject], self.single.subject)

    def check_row(self, proof: Proof, answers: dict[str, Any]) -> None:
        """Raise a refusal if the answers do not suit this proof's subject."""

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        raise NotImplementedError
