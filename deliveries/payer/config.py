from dataclasses import dataclass, field

from django.conf import settings
from yarl import URL

from deliveries.protocol import tokens
from deliveries.protocol.wire import Operation, Scope


@dataclass(frozen=True)
class Payer:
    url: str
    audience: str
    organization: str
    hold_client: str
    bind_client: str
    private_keys: dict[str, str] = field(repr=False)

    def client_for(self, operation: Operation) -> str:
        return self.hold_client if operation.scope is Scope.CREATE else self.bind_client

    def address(self, path: str) -> URL:
        return URL(self.url.rstrip("/") + path)

    def credential(self, client: str) -> dict[str, str]:
        """Return an authorization header for one attempt. It is never saved."""
        token = tokens.sign(self.private_keys[client], client=client, audience=self.audience)
        return {"Authorization": f"Bearer {token}"}


def configured_payer() -> Payer | None:
    """Return the payer that the host's settings name, or None if payments go out as files."""
    return Payer(**settings.PAYER) if settings.PAYER else None
