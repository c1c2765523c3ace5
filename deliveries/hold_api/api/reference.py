"""Serve the OpenAPI document, and a reference page that needs no script and no other host."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from deliveries.hold_api.api import description
from deliveries.hold_api.api.routes import api
from deliveries.protocol import problems, wire


@cache
def document() -> dict[str, Any]:
    found = dict(api.get_openapi_schema(path_prefix=f"{wire.ROOT}/"))
    found["components"]["schemas"] |= description.components()
    return found


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return JsonResponse(document())


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    context = {
        "info": document()["info"],
        "operations": [
            {**details, "method": method.upper(), "path": path, **_request_and_responses(details)}
            for path, methods in document()["paths"].items()
            for method, details in methods.items()
        ],
        "schemas": [
            {**schema, "name": name, "fields": _fields(schema)}
            for name, schema in document()["components"]["schemas"].items()
        ],
        "problems": [
            (kind, kind in problems.FINAL_PROBLEMS) for kind in list(problems.ProblemKind)
        ],
    }
    return HttpResponse(render_to_string("hold_api/api.html", context))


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


def _fields(schema: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "type": _type_name(field),
            "is_optional": name not in schema.get("required", ()),
            "about": field.get("description", ""),
        }
        for name, field in schema.get("properties", {}).items()
    ]


def _type_name(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "items" in schema:
        return f"{_type_name(schema['items'])}[]"
    choices = schema.get("enum") or [_type_name(each) for each in schema.get("anyOf", ())]
    return " | ".join(choices) or str(schema.get("format") or schema["type"])
