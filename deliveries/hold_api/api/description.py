"""The parts of the OpenAPI document that describe headers, bodies and problems.

Django Ninja cannot derive them. The routes parse their own requests, because a used key must be
recognized before the request is validated.
"""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from deliveries.protocol import problems, schemas, wire
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import Operation

CALL_PROBLEMS = (
    ProblemKind.UNAUTHENTICATED,
    ProblemKind.RATE_LIMITED,
    ProblemKind.TOO_LARGE,
    ProblemKind.UNAVAILABLE,
)
COMMAND_PROBLEMS = (
    ProblemKind.MALFORMED,
    ProblemKind.KEY_REQUIRED,
    ProblemKind.UNSUPPORTED_VERSION,
    ProblemKind.BAD_INTENT,
    ProblemKind.FORBIDDEN,
    ProblemKind.RETIRED,
    ProblemKind.IDENTITY_CONFLICT,
    ProblemKind.IN_PROGRESS,
    ProblemKind.UNSUPPORTED_MEDIA_TYPE,
    ProblemKind.INVALID,
    ProblemKind.PAUSED,
)
SCHEMA_REF = "#/components/schemas/{model}"


def describe_command(operation: Operation, refusals: Iterable[ProblemKind]) -> dict[str, Any]:
    identifier = {"type": "string", "pattern": f"^{schemas.IDENTIFIER}$"}
    version = {"type": "string", "enum": [wire.VERSION]}
    headers = [
        _header(wire.KEY_HEADER, identifier, "Names this command for ever, within this client."),
        _header(wire.VERSION_HEADER, version, f"Always {wire.VERSION}."),
    ]
    if operation == Operation.BIND:
        headers.append(_header(wire.INTENT_HEADER, identifier, "The name to settle this bind by."))
    body = schemas.BODIES[operation]
    return {
        **describe_problems([*COMMAND_PROBLEMS, *refusals]),
        "parameters": headers,
        "requestBody": {
            "required": bool(body.model_fields),
            "content": _content("application/json", body.__name__),
        },
    }


def describe_problems(kinds: Iterable[ProblemKind]) -> dict[str, Any]:
    slugs: dict[int, list[str]] = {}
    for kind in sorted([*CALL_PROBLEMS, *kinds], key=lambda kind: kind.status):
        slugs.setdefault(kind.status, []).append(kind.slug)
    content = _content(problems.MEDIA_TYPE, "Problem")
    return {
        "responses": {
            status: {"description": ", ".join(each), "content": content}
            for status, each in slugs.items()
        }
    }


def components() -> dict[str, Any]:
    schemas_by_name: dict[str, Any] = {}
    models: list[type[BaseModel]] = [*schemas.BODIES.values(), problems.Problem]
    for model in models:
        schema = model.model_json_schema(ref_template=SCHEMA_REF)
        schemas_by_name |= schema.pop("$defs", {}) | {model.__name__: schema}
    return schemas_by_name


def _header(name: str, schema: dict[str, Any], text: str) -> dict[str, Any]:
    return {"in": "header", "name": name, "required": True, "schema": schema, "description": text}


def _content(media_type: str, model: str) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": SCHEMA_REF.format(model=model)}}}
