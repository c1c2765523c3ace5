"""Every error that the protocol has, as RFC 9457 problems."""

from enum import Enum

from pydantic import BaseModel, Field, ValidationError

MEDIA_TYPE = "application/problem+json"
TYPE_PREFIX = "/api/v2/docs#"


class FieldError(BaseModel):
    pointer: str = Field(description="A JSON Pointer into the body.")
    detail: str


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str = ""
    errors: list[FieldError] = []


class ProblemKind(Enum):
    MALFORMED = 400, "The request cannot be read."
    KEY_REQUIRED = 400, "A command needs a valid Idempotency-Key header."
    UNSUPPORTED_VERSION = 400, "A new command needs Scheduling-Protocol-Version: 2.0."
    BAD_INTENT = 400, "A bind, and nothing else, has a valid Scheduling-Bind-Intent header."
    UNAUTHENTICATED = 401, "The request has no valid token of an active client."
    FORBIDDEN = 403, "The client does not have the scope for this."
    RETIRED = 403, "This client is retired, so it can create and bind nothing new."
    NOT_FOUND = 404, "There is nothing here for this client."
    METHOD_NOT_ALLOWED = 405, "This address does not take that method."
    IDENTITY_CONFLICT = 409, "This key was used for a different command."
    IN_PROGRESS = 409, "This command is still running. Send it again."
    REFERENCE_TAKEN = 409, "The reference already has a live or bound hold."
    HOLD_EXPIRED = 409, "The hold has expired."
    HOLD_RELEASED = 409, "The hold was released."
    ALREADY_BOUND = 409, "The hold is already bound."
    INTENT_SETTLED = 409, "This intent was settled as noncommit, so it can never bind."
    TOO_LARGE = 413, "The body is over 64 KB."
    UNSUPPORTED_MEDIA_TYPE = 415, "The body must be application/json."
    INVALID = 422, "The body does not fit the schema."
    RATE_LIMITED = 429, "The client is over its rate."
    SERVER_ERROR = 500, "The server failed. Send the same command again."
    PAUSED = 503, "The workbench is paused, and takes no new commands."
    UNAVAILABLE = 503, "The server is busy. Send the same command again."

    def __init__(self, status: int, title: str) -> None:
        self.status = status
        self.title = title

    @property
    def slug(self) -> str:
        return self.name.lower().replace("_", "-")

    @property
    def type(self) -> str:
        return TYPE_PREFIX + self.slug

    def problem(self, detail: str = "") -> Problem:
        return Problem(type=self.type, title=self.title, status=self.status, detail=detail)

    @classmethod
    def of(cls, body: bytes | str) -> "ProblemKind | None":
        """Return the kind of problem in a response body, or None for any other body."""
        try:
            sent = Problem.model_validate_json(body).type
        except ValidationError:
            return None
        return next((kind for kind in cls if kind.type == sent), None)


# These are kept as the key's receipt, so a late copy of the command cannot take effect after all.
FINAL_PROBLEMS = (
    ProblemKind.REFERENCE_TAKEN,
    ProblemKind.HOLD_EXPIRED,
    ProblemKind.HOLD_RELEASED,
    ProblemKind.ALREADY_BOUND,
    ProblemKind.INTENT_SETTLED,
)


class ProblemError(Exception):
    """An exception that the API answers with a problem."""

    def __init__(self, kind: ProblemKind, detail: str = "", *, retry_after: int = 0) -> None:
        super().__init__(detail or kind.title)
        self.kind = kind
        self.retry_after = retry_after
        self.problem = kind.problem(detail)
