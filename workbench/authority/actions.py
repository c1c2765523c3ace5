"""How an action is declared. Subclassing with a `code` registers it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from django.utils.translation import gettext

from workbench.authority.access import AccessContext
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm
from workbench.authority.models import Subject
from workbench.authority.policy import Policy, PolicyFault, Section, raise_faults
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.lazy import StrOrPromise

if TYPE_CHECKING:
    from workbench.authority.proofs import Proof

S = TypeVar("S", bound=Subject | None)

ACTIONS: dict[str, "Action[Any]"] = {}


class Action(Generic[S]):
    """A kind of change, and who may make it."""

    code: ClassVar[str]
    done: ClassVar[StrOrPromise]  # Its title in the journal.
    # The model that it is taken on. With none, it is taken on the whole agency.
    subject: ClassVar[type[Subject] | None] = None

    # The default policy's entry: each role that may act, with the lowest level of office.
    minimum_levels: ClassVar[Mapping[Role, Level]] = {}
    # The kinds of actor that may take it without a grant.
    open_to: ClassVar[tuple[ActorKind, ...]] = ()

    allowed_during_pause: ClassVar[bool] = False
    exclusive: ClassVar[bool] = False  # It changes the gate, policy, offices, grants or accounts.
    is_import: ClassVar[bool] = False  # It may run for minutes, so a pause cuts it off.
    ends_imports: ClassVar[bool] = False
    # It finds every row by an index, so it may keep plans that were made while a table was small.
    finds_by_key: ClassVar[bool] = False
    notifies: ClassVar[bool] = False  # Its proof can put a notice in the ledger.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "code" in vars(cls):
            if cls.code in ACTIONS:
                raise TypeError(f"Two actions have the code {cls.code}.")
            ACTIONS[cls.code] = cls()

    def check(self, access: AccessContext, subject: S, grant: Grant | None) -> None:
        """Raise a refusal unless the subject, as it is now, allows this under this grant."""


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

    def shown(self, subject: S) -> Iterable[Subject]:
        """Return the records that the form shows. A change to any of them makes it stale."""
        return () if subject is None else (subject,)

    def text_shown(self, access: AccessContext, subject: S) -> str:
        """Return any text that the form works out and shows. A change to it makes it stale."""
        return ""

    def listed(self, access: AccessContext, subject: S) -> Iterable[int]:
        """Return the ids of the rows that the form adds up, for `capabilities.listed_on`."""
        return ()

    def context(self, access: AccessContext, subject: S) -> dict[str, Any]:
        """Return what the template needs besides the form."""
        return {}

    def repeated(self, attempt: Attempt[S]) -> Outcome | None:
        """Return the first result, if this was already done through another copy of the form."""
        return None

    def run(self, proof: "Proof", subject: S, answers: dict[str, Any]) -> Outcome:
        """Make the change, and send the person to the subject's page with `success_message`."""
        self.change(proof, subject, answers)
        return Outcome(
            str(self.success_message) % subject, cast(Subject, subject).get_absolute_url()
        )

    def change(self, proof: "Proof", subject: S, answers: dict[str, Any]) -> None:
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

    def check_row(self, proof: "Proof", answers: dict[str, Any]) -> None:
        """Raise a refusal if the answers do not suit this proof's subject."""

    def run_rows(self, proofs: Sequence["Proof"], answers: dict[str, Any]) -> None:
        raise NotImplementedError


class Matrix(Section):
    """Who may take each action. Anything that it does not name is denied."""

    key = "authority"
    fixed_key_tables = ("floors",)
    allows_omissions = True
    position = 1

    floors: dict[str, dict[Role, Level]]

    @classmethod
    def default_text(cls) -> str:
        lines = [
            "# For each action: the roles that may take it, each with its lowest office level.",
            "[authority.floors]",
        ]
        for code, action in sorted(ACTIONS.items()):
            if levels := ", ".join(
                f'{role} = "{at}"' for role, at in action.minimum_levels.items()
            ):
                lines.append(f'"{code}" = {{ {levels} }}')
        return "\n".join(lines) + "\n"

    def check_proposal(self, in_force: Policy) -> None:
        raise_faults(PolicyFault((self.key, "floors", code), why) for code, why in self._faults())

    def _faults(self) -> Iterator[tuple[str, str]]:
        for code in self.floors:
            if code not in ACTIONS:
                yield code, gettext("There is no action called %s.") % code
            elif not ACTIONS[code].minimum_levels:
                yield code, gettext("No role is given %s by the policy.") % code
        for code in ("policy.propose", "policy.publish"):
            if Role.ADMINISTRATOR not in self.floors.get(code, {}):
                yield code, gettext("Administrators must keep it, or nobody could undo this.")
        for code, action in ACTIONS.items():
            # No policy can be published during a pause, and the host appoints only to these two.
            lost = action.minimum_levels.keys() - self.floors.get(code, {}).keys()
            if action.allowed_during_pause and Role.RELEASE in lost:
                yield code, gettext("The release role must keep it, or a pause might never end.")
            if action.allowed_during_pause and Role.FINANCE in lost:
                yield code, gettext("The finance role must keep it, or a pause might never end.")
