"""The protocol's operations, paths and headers."""

from enum import StrEnum

VERSION = "2.0"
ROOT = "/api/v2"

KEY_HEADER = "Idempotency-Key"
VERSION_HEADER = "Scheduling-Protocol-Version"
INTENT_HEADER = "Scheduling-Bind-Intent"
REPLAY_HEADER = "Idempotent-Replayed"


class Scope(StrEnum):
    CREATE = "hold.create"
    BIND = "hold.bind"
    EVIDENCE = "hold.evidence"
    SETTLE = "hold.settle"


class Operation(StrEnum):
    """A command: a POST that takes effect once."""

    CREATE = "hold.create"
    RELEASE = "hold.release"
    BIND = "hold.bind"
    SETTLE = "hold.settle"

    @property
    def scope(self) -> Scope:
        return Scope.CREATE if self is Operation.RELEASE else Scope(self)

    def path(self, hold_id: object = None) -> str:
        if self is Operation.CREATE:
            return f"{ROOT}/holds"
        return f"{ROOT}/holds/{hold_id}/{self.name.lower()}"


def evidence_path(hold_id: object) -> str:
    return f"{ROOT}/holds/{hold_id}/evidence"


def command_headers(key: str, *, bind_intent: str | None = None) -> dict[str, str]:
    """Return a command's headers, except the credential, which each attempt makes anew."""
    headers = {"Content-Type": "application/json", KEY_HEADER: key, VERSION_HEADER: VERSION}
    return headers if bind_intent is None else {**headers, INTENT_HEADER: bind_intent}
