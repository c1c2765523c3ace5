"""The headers, bodies and problems of the OpenAPI document, and the page that shows it.

Django Ninja cannot derive these parts. The routes parse their own requests, because a used key must
be recognized before the request is validated.
"""

from collections.abc import Iterable
from typing import Any

from django.template.loader import render_to_string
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


def reference_page(document: dict[str, Any]) -> str:
    """Return the document as a page that needs no script and no other host."""
    context = {
        "info": document["info"],
        "operations": [
            {**details, "method": method.upper(), "path": path, **_request_and_responses(details)}
            for path, methods in document["paths"].items()
            for method, details in methods.items()
        ],
        "schemas": [
            {**schema, "name": name, "fields": _fields(schema)}
            for name, schema in document["components"]["schemas"].items()
        ],
        "problems": [(kind, kind in problems.FINAL_PROBLEMS) for kind in ProblemKind],
    }
    return render_to_string("hold_api/api.html", context)


def _request_and_responses(operation: dict[str, Any]) -> dict[str, Any]:
    (status, success), *failures = sorted(operation["responses"].items())
    return {
        "takes": _schema_of(operation["requestBody"]) if "requestBody" in operation else "",
        "status": status,
        "gives": _schema_of(success),
        "problems": [slug for _, each in failures for slug in each["description"].split(", ")],
    }


def _schema_of(message: dict[str, Any]) -> str:
    return _type_name(message["content"]["application/json"]["schema"])


def _fields(schema: dict[str, Any]) -> list[tuple[str, str, str]]:
    fields = schema.get("properties", {}).items()
    return [(name, _type_name(field), field.get("description", "")) for name, field in fields]


def _type_name(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "items" in schema:
        return f"{_type_name(schema['items'])}[]"
    choices = schema.get("enum") or [_type_name(each) for each in schema.get("anyOf", ())]
    return " | ".join(choices) or str(schema.get("format") or schema["type"])
