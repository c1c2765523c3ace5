"""How an action is declared. Subclassing with a `code` registers it."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from django.utils.translation import gettext

from workbench.authority.access import AccessContext
from workbench.authority.actors import ActorKind
from workbench.authority.models import Subject
from workbench.authority.policy import Policy, PolicyFault, Section, raise_faults
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.lazy import StrOrPromise

S = TypeVar("S", bound=Subject | None)

ACTIONS: dict[str, "Action[Any]"] = {}


class Action(Generic[S]):
    """A kind of change, and who may make it."""

    code: ClassVar[str]
    done: ClassVar[StrOrPromise]  # Its title in a history, where "by" and a name may follow it.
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
