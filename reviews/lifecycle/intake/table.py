"""The rows of an agreements file, and how they are matched to the record and to each other.

Earlier rows are remembered as digests, which bounds the memory that a large file needs.
"""

import hashlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Case, FilteredRelation, OuterRef, Q, QuerySet, When
from django.db.models.expressions import RawSQL
from django.db.models.lookups import In
from django.utils.translation import gettext

from deliveries.contacts.store import CONTACT_FIELDS
from deliveries.recipients import queries
from deliveries.recipients.models import BlockCause, Recipient
from reviews.agreements.models import Agreement
from reviews.codes import NOT_ENDED, ReviewKind, ReviewState
from workbench.authority.models import CaseGrant, Office, Person
from workbench.authority.policy import Policy
from workbench.imports.importer import (
    BadCell,
    Values,
    difference_message,
    require_unchanged,
    validate_cell,
)
from workbench.tables import Column, ColumnKind, TableRow
from workbench.tables.identifiers import (
    ByIdentifier,
    IdentifierKey,
    check_identifier,
    clean_identifier,
    email_key,
    identifier_key,
    is_placeholder,
)
from workbench.tables.number_formats import ShownNumber
from workbench.ui.formats import plain_money

# Each column, with the lookup that gives its value.
LAYOUT = {
    Column("reference", required=True, max_length=60): "case__reference",
    Column("subject", required=True): "case__subject",
    Column("programme", ColumnKind.CODE, required=True, alias="program"): "programme",
    Column("office", required=True): "case__office__code",
    Column("caseworker", ColumnKind.CODE, required=True): "case__owner__username",
    Column("status", ColumnKind.CODE, required=True): "status",
    Column("status_since", ColumnKind.DATE): "status_since",
    Column("status_reason", ColumnKind.CODE): "status_reason",
    Column("start_date", ColumnKind.DATE, required=True): "start_date",
    Column("monthly_amount", ColumnKind.MONEY, required=True): "monthly_amount",
    Column("paper_due", ColumnKind.DATE): "paper__due_on",
    Column("renewal_due", ColumnKind.DATE): "renewal__due_on",
    Column("per_diem_from", ColumnKind.DATE): "per_diem_from",
    Column("recipient"): "caregiver__name",
    Column("payee_id", max_length=60): "caregiver__payee_id",
    Column("channel", ColumnKind.CODE): "caregiver__channel",
    Column("address", max_length=254): "caregiver__address",
    Column("postal_address", max_length=500, multiline=True): "caregiver__postal_address",
    Column("consent", ColumnKind.YES_NO): "caregiver__consent",
    Column("language", ColumnKind.CODE): "caregiver__language",
    Column("restricted_to", ColumnKind.CODE, max_length=5000): "let_in",
}
NAMES = [column.name for column in LAYOUT]
IDENTIFIERS = ("reference", "payee_id", "address")
AMOUNT_INDEX = NAMES.index("monthly_amount")
LET_IN_INDEX = NAMES.index("restricted_to")
# This marks a restricted case with nobody let in, since a blank would import as unrestricted.
NOBODY = "?"


def rows_of(agreements: QuerySet[Agreement], policy: Policy, *extra: str) -> Iterator[list[Any]]:
    """Yield each agreement as a row of the file, followed by the `extra` lookups."""
    open_reviews = {
        kind: FilteredRelation(
            "reviews", condition=Q(reviews__kind=kind, reviews__state=ReviewState.OPEN)
        )
        for kind in ReviewKind.values
    }
    usernames = CaseGrant.objects.filter(content_object=OuterRef("pk")).values("user__username")
    found = (
        agreements.alias(**open_reviews)
        .annotate(let_in=Case(When(case__restricted=True, then=ArraySubquery(usernames))))
        .values_list(*LAYOUT.values(), *extra)
    )
    amount = lru_cache(maxsize=4096)(lambda value: plain_money(value, policy))
    for row in map(list, found.iterator(chunk_size=2000)):
        row[AMOUNT_INDEX] = amount(row[AMOUNT_INDEX])
        row[LET_IN_INDEX] = (
            "" if row[LET_IN_INDEX] is None else " ".join(sorted(row[LET_IN_INDEX])) or NOBODY
        )
        yield row


class StoredAgreement(NamedTuple):
    """An agreement on record, as an export would show it."""

    values: Values
    import_digest: str

    def was_imported_from(self, values: Values, typed: Values, digest: int) -> bool:
        """Return whether the agreement came from this very row, whatever has changed since."""
        if self.import_digest == str(digest):
            return True
        # Version 0.1.0 took its digest without cleaning identifiers or applying number formats.
        cells = map((values | typed).get, NAMES)
        unformatted = (cell.stored if isinstance(cell, ShownNumber) else cell for cell in cells)
        return self.import_digest == str(_digest(unformatted))

    def check_same(self, values: Values) -> None:
        """Raise `BadCell` if the row differs from this agreement in more than spelling."""
        stored = self.values | clean_identifiers({name: self.values[name] for name in IDENTIFIERS})
        stored |= _respelled(stored, values)
        require_unchanged(stored, values, values["reference"], is_stored=True)


class KnownAgreements:
    """Finds agreements by reference."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._fingerprints: dict[str, bytes] = {}
        self._spellings: dict[str, str] = {}  # Only of the references that differ from their keys.

    def look_up(self, rows: Sequence[TableRow]) -> None:
        """Load the agreements that this batch of rows names, into `on_record`."""
        references = [row.values["reference"] for row in rows]
        references += [each.stored for each in references if isinstance(each, ShownNumber)]
        named = Agreement.objects.filter(_among("case__reference", references)).order_by("pk")
        self.on_record = ByIdentifier(
            (row[0], StoredAgreement(dict(zip(NAMES, row, strict=True)), digest))
            for *row, digest in rows_of(named, self._policy, "import_digest")
            # One that an earlier batch added is compared as a row higher in the file.
            if identifier_key(row[0]) not in self._fingerprints
        )

    def find(self, values: Values, typed: Values) -> StoredAgreement | None:
        """Return the agreement on record that the row names, if there is one."""
        reference = typed["reference"]
        stored = self.on_record.get(reference)
        if stored or not isinstance(reference, ShownNumber):
            return stored
        # Version 0.1.0 stored a cell that shows 00123 as 123.
        stored = self.on_record.get(reference.stored)
        return stored if stored and stored.values["subject"] == values["subject"] else None

    def is_repeat(self, values: Values, digest: int) -> bool:
        """Return whether the row is higher in the file too. Raise `BadCell` if they differ."""
        reference = values["reference"]
        key = identifier_key(reference)
        if earlier := self._fingerprints.get(key):
            respelled = values | {"reference": self._spellings.get(key, key)}
            this = _fingerprint(map(respelled.get, NAMES), row_digest(respelled))
            if this != earlier:
                raise BadCell("reference", _difference(reference, NAMES, earlier, this))
            return True
        self._fingerprints[key] = _fingerprint(map(values.get, NAMES), digest)
        if reference != key:
            self._spellings[key] = reference
        return False


class KnownCaregivers:
    """Finds caregivers by payee id."""

    def __init__(self) -> None:
        self._fingerprints: dict[str, bytes] = {}

    def look_up(self, rows: Sequence[TableRow]) -> None:
        """Load the caregivers that this batch of rows names."""
        payees = _among("payee_id", filter(None, (row.values["payee_id"] for row in rows)))
        found = Recipient.objects.filter(payees).exclude(payee_id="").order_by("pk")
        self._by_id = ByIdentifier((recipient.payee_id, recipient) for recipient in found)

    def check(self, values: Values, typed: Values) -> None:
        """Check that rows with one payee id agree, with each other and with the record."""
        if not (payee_id := values["payee_id"]):
            return
        validate_cell(values, "payee_id", check_identifier)
        if known := self._by_id.get(typed["payee_id"]):
            if known.merged_into_id:
                message = gettext(
                    "The caregiver with the payee ID %s was merged into another record. Use that "
                    "record's ID."
                )
                raise BadCell("payee_id", message % payee_id)
            if known.has_died and values.get("status") in NOT_ENDED:
                message = gettext("The caregiver with the payee ID %s is on record as having died.")
                raise BadCell("payee_id", message % payee_id)
            details = {name: getattr(known, name) for name in CONTACT_FIELDS}
            # A withdrawal of consent overrides the file, so the two may rightly differ.
            is_overruled = values["consent"] and not known.consent and known.pk
            if is_overruled and queries.blocks_on(known, BlockCause.WITHDRAWAL).exists():
                del details["consent"]
            details = {"recipient": known.name} | details | _respelled(details, values)
            is_stored = identifier_key(payee_id) not in self._fingerprints
            require_unchanged(details, values, payee_id, is_stored=is_stored)
            return
        details = {name: values[name] for name in ("recipient", *CONTACT_FIELDS)}
        details["address"] = email_key(details["address"])
        this = _fingerprint(details.values(), _digest(details.values()))
        earlier = self._fingerprints.setdefault(identifier_key(payee_id), this)
        if this != earlier:
            raise BadCell("payee_id", _difference(payee_id, details, earlier, this))

    def get_or_build(
        self, values: Values, typed_id: str, office: Office, owner: Person
    ) -> Recipient:
        """Return the row's caregiver: a known one, or an unsaved one that later rows can share."""
        payee_id = values["payee_id"]
        if payee_id and (known := self._by_id.get(typed_id)):
            return known
        recipient = Recipient(
            name=values["recipient"],
            payee_id=payee_id,
            office_id=office.pk,
            owner=owner,
            **{name: values[name] for name in CONTACT_FIELDS},
        )
        if payee_id:
            self._by_id.add(payee_id, recipient)
        return recipient


def clean_identifiers(typed: Values) -> Values:
    """Return a row's identifiers in their normal form, with a placeholder payee id left blank."""
    cleaned = {name: clean_identifier(text) for name, text in typed.items()}
    if cleaned.get("payee_id") and is_placeholder(cleaned["payee_id"]):
        cleaned["payee_id"] = ""
    return cleaned


def row_digest(values: Values) -> int:
    return _digest(map(values.get, NAMES))


def _fingerprint(cells: Iterable[object], digest: int) -> bytes:
    """Return two bytes for each cell, which show where rows differ, and then the row's digest."""
    # A prime, since the hashes of 612.00 and 612.50 have the same low bits.
    return array("H", [hash(cell) % 65521 for cell in cells]).tobytes() + digest.to_bytes(12)


def _difference(name: str, columns: Iterable[str], earlier: bytes, later: bytes) -> str:
    """Return the message for two rows of one record whose fingerprints differ."""
    cells = zip(columns, array("H", earlier), array("H", later), strict=False)
    return difference_message(name, [each for each, a, b in cells if a != b], is_stored=False)


def _respelled(known: Values, values: Values) -> Values:
    """Return the row's identifiers that differ from the known ones at most in spelling."""
    return {
        name: values[name]
        for name in known.keys() & values.keys() & set(IDENTIFIERS)
        if identifier_key(known[name]) == identifier_key(values[name])
    }


def _among(field: str, identifiers: Iterable[str]) -> Q:
    """Match any spelling of these identifiers, sent as one parameter because that is faster."""
    lines = "\n".join(map(identifier_key, identifiers))
    return Q(In(IdentifierKey(field), RawSQL("SELECT string_to_table(%s, chr(10))", [lines])))


def _digest(values: Iterable[object]) -> int:
    text = orjson.dumps(list(values), default=str)
    return int.from_bytes(hashlib.blake2b(text, digest_size=12).digest())
