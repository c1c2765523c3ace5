"""Request and response bodies. Their names and docstrings are published in the OpenAPI document.

Validating a request also normalizes it.
"""

import json
import re
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, NoReturn, Self, TypeVar
from uuid import UUID

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from deliveries.protocol.problems import FieldError, ProblemError, ProblemKind
from deliveries.protocol.wire import Operation

MAX_BODY_BYTES = 64 * 1024
MAX_DEPTH = 16
MAX_ERRORS = 20
DEFAULT_TTL_SECONDS = 15 * 60
LONGEST_TTL_SECONDS = 7 * 24 * 60 * 60

# ISO 4217's minor units where they are not two. Fingerprints depend on them, so they are
# fixed here: a library's table changes from one release to the next.
PLACES = {
    **dict.fromkeys("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND".split(), 0),
    **dict.fromkeys("VUV XAF XOF XPF".split(), 0),
    **dict.fromkeys("BHD IQD JOD KWD LYD OMR TND".split(), 3),
    **dict.fromkeys("CLF UYW".split(), 4),
}

# It has no character that quoting would escape, and no comma, with which a proxy joins headers.
IDENTIFIER = r"[\x21\x23-\x2b\x2d-\x5b\x5d-\x7e]{1,255}"
IDENTIFIER_RULE = (
    "It is 1 to 255 printable ASCII characters, with no space, comma, quotation mark or backslash."
)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} deep."

M = TypeVar("M", bound=BaseModel)


def _instant_text(instant: datetime) -> str:
    return instant.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


Instant = Annotated[
    AwareDatetime,
    PlainSerializer(_instant_text, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Intent = Annotated[str, Field(pattern=f"^{IDENTIFIER}$")]
SingleLine = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class CreateHold(Body):
    reference: SingleLine = Field(
        description="What is paid for. At most one hold on it is live or bound.",
        examples=["A-1001/2026-03"],
    )
    payee: SingleLine = Field(examples=["Caregiver 1001"])
    amount: str = Field(
        pattern=r"^[0-9]{1,15}(\.[0-9]{1,6})?$",
        description="A decimal above zero, as a string, exact in the currency's places.",
        examples=["1040.50"],
    )
    currency: str = Field(pattern=r"^[A-Z]{3}$", description="ISO 4217.", examples=["USD"])
    notes: Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")] | None = None
    ttl_seconds: Annotated[int, Field(ge=1, le=LONGEST_TTL_SECONDS)] | None = Field(
        default=None, description=f"How long the hold lasts. The default is {DEFAULT_TTL_SECONDS}."
    )

    @model_validator(mode="after")
    def normalize(self) -> Self:
        places, amount = PLACES.get(self.currency, 2), Decimal(self.amount)
        if not amount:
            raise ValueError("The amount must be above zero.")
        if round(amount, places) != amount:
            raise ValueError(f"An amount in {self.currency} has {places} decimal places.")
        self.amount = f"{amount:.{places}f}"
        self.ttl_seconds = self.ttl_seconds or DEFAULT_TTL_SECONDS
        return self


class ReleaseHold(Body):
    """It has no fields."""


class BindHold(Body):
    """It has no fields. The intent is in a header."""


class SettleHold(Body):
    intent: Intent = Field(description="The bind intent whose outcome is wanted.")


BODIES: dict[Operation, type[Body]] = {
    Operation.CREATE: CreateHold,
    Operation.RELEASE: ReleaseHold,
    Operation.BIND: BindHold,
    Operation.SETTLE: SettleHold,
}


class HoldState(StrEnum):
    LIVE = "live"
    BOUND = "bound"
    EXPIRED = "expired"
    RELEASED = "released"


class Hold(BaseModel):
    """A hold as it was when the command ran. A replay says nothing of how it is now."""

    id: UUID
    organization: str
    reference: str
    payee: str
    amount: str
    currency: str
    notes: str | None
    state: HoldState
    created_at: Instant
    expires_at: Instant


class Evidence(Hold):
    """The canonical record of a hold. Once it is bound, this never changes."""

    bind_intent: str | None
    bound_at: Instant | None


class Settlement(BaseModel):
    """The final word on one intent."""

    hold_id: UUID
    intent: str
    outcome: Literal["committed", "noncommit"]
    evidence: Evidence | None = Field(description="Given when the outcome is committed.")


class GateState(BaseModel):
    paused: bool = Field(description="While true, new commands get 503.")
    epoch: int = Field(description="It rises at each pause and each resumption.")
    protocol_versions: list[str]


def read_json(data: bytes) -> Any:
    """Parse a body, refusing any that two parsers could read differently."""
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
