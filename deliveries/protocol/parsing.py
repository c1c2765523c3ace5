"""Parse and validate JSON bodies, refusing any that two parsers could read differently."""

import json
import re
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError

from deliveries.protocol.problems import FieldError, ProblemError, ProblemKind

MAX_BODY_BYTES = 64 * 1024
MAX_DEPTH = 16
MAX_ERRORS = 20

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} deep."

M = TypeVar("M", bound=BaseModel)


def read_json(data: bytes) -> Any:
    if len(data) > MAX_BODY_BYTES:
        raise ProblemError(ProblemKind.TOO_LARGE)
    try:
        value = json.loads(
            data.decode(), object_pairs_hook=_without_duplicates, parse_constant=_refuse_constant
        )
    except RecursionError:
        raise ProblemError(ProblemKind.MALFORMED, _TOO_DEEP) from None
    except ValueError as error:
        raise ProblemError(ProblemKind.MALFORMED, f"This is not JSON in UTF-8: {error}") from None
    _check_depth_and_text(value, depth=0)
    return value


def validate(schema: type[M], value: Any) -> M:
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        errors = [
            FieldError(
                pointer=_pointer(each["loc"]), detail=each["msg"].removeprefix("Value error, ")
            )
            for each in error.errors()[:MAX_ERRORS]
        ]
    invalid = ProblemError(
        ProblemKind.INVALID, "; ".join(f"{e.pointer}: {e.detail}" for e in errors)
    )
    invalid.problem.errors = errors
    raise invalid


def _pointer(location: tuple[int | str, ...]) -> str:
    return "/".join(["#", *(str(step).replace("~", "~0").replace("/", "~1") for step in location)])


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise ProblemError(
                ProblemKind.MALFORMED, f"The name {name[:60]!a} appears twice in one object."
            )
        members[name] = value
    return members


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _check_depth_and_text(value: Any, *, depth: int) -> None:
    if isinstance(value, str) and _UNSTORABLE.search(value):
        raise ProblemError(
            ProblemKind.MALFORMED, "Text cannot hold NUL or half of a surrogate pair."
        )
    if isinstance(value, dict | list):
        if depth == MAX_DEPTH:
            raise ProblemError(ProblemKind.MALFORMED, _TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_depth_and_text(part, depth=depth + 1)
