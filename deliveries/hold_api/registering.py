"""Registering a client from a program, through the same actions as an administrator's pages."""

from collections.abc import Iterable

from deliveries.hold_api.clients.models import DEFAULT_CALLS_A_MINUTE, Client, Organization
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.capabilities import AGENCY
from workbench.authority.models import Person
from workbench.authority.perform import Submission, perform
from workbench.authority.refusals import Invalid
from workbench.ui.offers import offer


def register(
    administrator: Person,
    *,
    name: str,
    organization: str,
    scopes: Iterable[str],
    public_key: str,
    calls_a_minute: int = DEFAULT_CALLS_A_MINUTE,
) -> Client:
    """`organization` is a code. If it is new, the organization is added first."""
    known = Organization.objects.filter(code=organization)
    if not known.exists():
        title = organization.replace("-", " ").capitalize()
        _send(administrator, "organization.add", None, {"code": organization, "name": title})
    answers = {
        "name": name,
        "scopes": [str(scope) for scope in scopes],
        "public_key": public_key,
        "calls_a_minute": calls_a_minute,
    }
    _send(administrator, "client.register", known.get(), answers)
    return Client.objects.get(name=name)


def _send(person: Person, code: str, subject: Organization | None, answers: object) -> None:
    access = AccessContext.of(Actor.of(person))
    offered = offer(access, code, subject).opened()
    if offered.refusal:
        raise offered.refusal
    if errors := offered.action.form(answers, access=access, subject=subject).errors:
        raise Invalid(errors.as_text())
    subject_id = subject.pk if subject else AGENCY
    perform(Submission(access.actor, offered.action, subject_id, offered.token, answers))
