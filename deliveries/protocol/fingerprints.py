"""Fingerprints, which tell whether two requests are the same command. They must never change."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

import rfc8785
from pydantic import BaseModel, ConfigDict

from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.schemas import BODIES, Body, Intent, validate
from deliveries.protocol.wire import VERSION, Operation


@dataclass(frozen=True, kw_only=True)
class CommandIdentity:
    """Everything that a command's fingerprint covers."""

    operation: Operation
    organization: str
    client: str
    body: Body
    resource: UUID | None = None  # The hold. A create has none.
    bind_intent: str | None = None
    protocol_version: str = VERSION

    def canonical(self) -> bytes:
        return canonical(
            {
                "operation": self.operation.value,
                "protocol_version": self.protocol_version,
                "organization": self.organization,
                "client": self.client,
                "resource": None if self.resource is None else str(self.resource),
                "bind_intent": self.bind_intent,
                "body": self.body.model_dump(mode="json"),
            }
        )

    def fingerprint(self) -> str:
        return "v1:" + hashlib.sha256(self.canonical()).hexdigest()


class Description(BaseModel):
    """A command written down as JSON, with its body as it would be sent."""

    model_config = ConfigDict(extra="forbid")

    operation: Operation
    protocol_version: Literal["2.0"] = "2.0"
    organization: str
    client: str
    resource: UUID | None = None
    bind_intent: Intent | None = None
    body: Any = {}


def identity_from_json(value: Any) -> CommandIdentity:
    """Return the identity of a command that is given in the form of `Description`."""
    found = validate(Description, value)
    if (found.resource is None) != (found.operation == Operation.CREATE):
        raise ProblemError(
            ProblemKind.INVALID, "Every command but a create has a resource: its hold's id."
        )
    if (found.bind_intent is None) == (found.operation == Operation.BIND):
        raise ProblemError(ProblemKind.INVALID, "A bind, and nothing else, has a bind_intent.")
    return CommandIdentity(**vars(found) | {"body": validate(BODIES[found.operation], found.body)})


def canonical(value: Any) -> bytes:
    """Return the value as canonical JSON (RFC 8785)."""
    try:
        return rfc8785.dumps(value)
    except rfc8785.CanonicalizationError as error:
        raise ProblemError(ProblemKind.INVALID, f"This has no RFC 8785 form: {error}") from error
