"""Register a service client through the same actions as an administrator's pages."""

from collections.abc import Iterable

from deliveries.clients.models import DEFAULT_CALLS_A_MINUTE, Client, Organization
from workbench.authority.models import Person
from workbench.demo.acting import act


def register(
    administrator: Person,
    *,
    name: str,
    organization: str,
    scopes: Iterable[str],
    public_key: str,
    calls_a_minute: int = DEFAULT_CALLS_A_MINUTE,
) -> Client:
    """Register a client under the organization with this code, which is added if it is new."""
    known = Organization.objects.filter(code=organization)
    if not known.exists():
        title = organization.replace("-", " ").capitalize()
        act(administrator, "organization.add", code=organization, name=title)
    act(
        administrator,
        "client.register",
        known.get(),
        name=name,
        scopes=[str(scope) for scope in scopes],
        public_key=public_key,
        calls_a_minute=calls_a_minute,
    )
    return Client.objects.get(name=name)
