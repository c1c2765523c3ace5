"""Validate one line of a file of legacy commands. No error quotes a value, as it may be secret."""

import re
from datetime import UTC, date, datetime
from typing import Any

from django.utils.translation import gettext as _

from deliveries.legacy_commands import credentials, references
from deliveries.legacy_commands.models import Direction, OlderCommand
from deliveries.legacy_commands.receipts import member_text
from deliveries.protocol.wire import KEY_HEADER
from workbench.tables.identifiers import clean_identifier
from workbench.tables.problems import excerpt
from workbench.tables.text import PADDING

REQUIRED = ("direction", "key", "caller", "reference", "body", "actor", "time")
OPTIONAL = ("receipt", "agreement", "month", "record_version", "path", "headers")
MAX_TEXT_LENGTH = 255

_MONTH = r"((?:19|2[0-9])[0-9]{2})-(0[1-9]|1[0-2])"
_HEADER_NAME = r"[\w!#$%&'*+.^`|~-]+"


class BadField(Exception):
    pass


class Record:
    """One line of the file. It has either `faults`, by field, or a complete `command`.

    A field with no `read_<name>` method is one line of text.
    """

    def __init__(self, source: str, values: dict[str, Any]) -> None:
        self.source = source
        self.command = OlderCommand()
        self.faults: dict[str, str] = {}
        self.names_agreement = False  # True if the line has an `agreement` field.
        self.left_out: set[str] = set()
        for name in (*REQUIRED, *OPTIONAL):
            try:
                if (value := values.get(name)) in (None, ""):
                    if name in REQUIRED:
                        raise BadField(_("It is missing or empty."))
                elif read := getattr(self, f"read_{name}", None):
                    read(value)
                else:
                    setattr(self.command, name, _single_line(value))
            except BadField as bad:
                self.faults[name] = str(bad)
        # What is imported can never be added to, so a misspelled field must not be passed over.
        for name in sorted(values.keys() - {*REQUIRED, *OPTIONAL}):
            known = ", ".join((*REQUIRED, *OPTIONAL))
            self.faults[excerpt(name)] = _("There is no such field. The fields are %s.") % known
        if not self.faults.keys() & {"reference", "month"}:
            self._set_agreement_and_month()

    def read_direction(self, value: Any) -> None:
        self.command.direction = clean_identifier(_single_line(value)).lower()
        if self.command.direction not in Direction.values:
            raise BadField(_("It must be “sent” or “served”."))

    def read_key(self, value: Any) -> None:
        self.command.idempotency_key = _single_line(value)

    def read_body(self, value: Any) -> None:
        self.command.body = _without_credentials(member_text(self.source, "body"))

    def read_time(self, value: Any) -> None:
        try:
            time = datetime.fromisoformat(value.strip(PADDING))
        except (AttributeError, ValueError):
            time = None
        if time is None or time.tzinfo is None or not 1900 < time.year < 3000:
            raise BadField(_("Give a date and time with its offset, as 2026-03-31T14:05:00-04:00."))
        self.command.time = time.astimezone(UTC)

    def read_receipt(self, value: Any) -> None:
        if not isinstance(value, dict) or value.keys() != {"status", "body"}:
            raise BadField(_('Give its HTTP status and its body: {"status": 201, "body": {…}}.'))
        if not re.fullmatch(r"[2-5][0-9]{2}(\.0)?", status := str(value["status"])):
            raise BadField(_("Its status must be an HTTP status, from 200 to 599."))
        self.command.receipt_status = int(status[:3])
        receipt = member_text(self.source, "receipt")
        self.command.receipt_body = _without_credentials(member_text(receipt, "body"))

    def read_month(self, value: Any) -> None:
        if not (found := re.fullmatch(_MONTH, clean_identifier(_single_line(value)))):
            raise BadField(_("Give a month as year-month, such as 2027-01."))
        self.command.month = date(int(found[1]), int(found[2]), 1)

    def read_path(self, value: Any) -> None:
        self.command.path = _single_line(value)
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)+/?", self.command.path, re.ASCII):
            raise BadField(_("Give a path such as /api/v1/holds, with no host and no query."))

    def read_headers(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise BadField(_("Give an object of names and values."))
        for name, text in value.items():
            if credentials.in_header(name, str(text)):
                self.left_out.add(excerpt(name))
                continue
            is_text = isinstance(text, str) and text.isascii() and text.isprintable()
            if not (is_text and re.fullmatch(_HEADER_NAME, name, re.ASCII)):
                raise BadField(_("“%s” is not a header with one line of ASCII.") % excerpt(name))
            key = self.command.idempotency_key
            if name.lower() == KEY_HEADER.lower() and text.strip('"') != key:
                raise BadField(_("%s is not the same as the field “key”.") % KEY_HEADER)
            self.command.headers.append([name, text])

    def _set_agreement_and_month(self) -> None:
        command, parts = self.command, references.split(self.command.reference)
        self.names_agreement = bool(command.agreement)
        command.agreement = clean_identifier(command.agreement) or parts.agreement
        command.month = command.month or parts.first_day
        if command.month is None and command.direction == Direction.SENT:
            self.faults["reference"] = _(
                "It names no month, so nothing could be blocked. Unless it is like "
                "A-1001/2026-03, add the field “month”."
            )


def _single_line(value: Any) -> str:
    # A spreadsheet or a data frame writes a whole number as 2.0.
    is_whole = type(value) is float and value.is_integer() and abs(value) < 1e15
    text = str(int(value)) if is_whole or type(value) is int else value
    if not isinstance(text, str) or not text.strip(PADDING):
        raise BadField(_("It must be text, in quotation marks, and not blank."))
    if len(text) > MAX_TEXT_LENGTH or re.search(r"[\x00-\x1f\x7f-\x9f]", text):
        raise BadField(_("It must be one line of at most %d characters.") % MAX_TEXT_LENGTH)
    return _without_credentials(text)


def _without_credentials(text: str) -> str:
    if credentials.in_text(text):
        raise BadField(_("It holds what looks like a credential, which is never stored."))
    return text
