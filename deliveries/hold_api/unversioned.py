"""Where commands from an older system meet the API. The app that keeps them registers here."""

from collections.abc import Callable

from deliveries.hold_api.models import Client
from deliveries.protocol.problems import ProblemError, ProblemKind

# Given the client, the key, the path and the body: a status and its JSON text, or None.
Source = Callable[[Client, str, str, bytes], tuple[int, str] | None]
# Given the client's and organization's ids, the key, and a create's reference. It may refuse.
Guard = Callable[[int, int, str, str | None], None]

_sources: list[Source] = []
_guards: list[Guard] = []


def answer_with(source: Source) -> None:
    _sources.append(source)


def guard_with(guard: Guard) -> None:
    _guards.append(guard)


def answer(client: Client, key: str, path: str, body: bytes) -> tuple[int, str]:
    """A POST with no protocol header never executes. At most, it gets an older receipt."""
    for source in _sources:
        if found := source(client, key, path, body):
            return found
    raise ProblemError(ProblemKind.UNSUPPORTED_VERSION)


def require_new(client_id: int, organization_id: int, key: str, reference: str | None) -> None:
    """A new command must not repeat what an older one may have done."""
    for guard in _guards:
        guard(client_id, organization_id, key, reference)
