"""Makes the next seal. Writers know nothing of it, and never wait for it.

Ids commit out of order, so a seal lists the ids that it covers, and those below them that it still
awaits. A later seal takes each of these up, or drops it once nobody can commit it any more.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime

import orjson
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.refusals import Invalid
from workbench.authority.transaction import authority
from workbench.journal.signing import signer
from workbench.seals import queries, store
from workbench.seals.actions import SealJournal
from workbench.seals.models import SIGNED, Seal

# Whoever takes an id from a sequence holds this lock on it until their transaction has ended.
IDS_ARE_HELD = """SELECT EXISTS (
    SELECT FROM pg_locks
    WHERE relation = pg_get_serial_sequence('journal_entry', 'id')::regclass
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND mode = 'RowExclusiveLock')"""

# A run of entry ids, as its first and its last. A million ids in a row take two numbers.
Span = Sequence[int]


class SealBuilder:
    """Makes one seal from entries that are added in the order of their ids."""

    def __init__(self) -> None:
        self.spans: list[list[int]] = []
        self.hash = hashlib.sha256()

    def add(self, pk: int, mac: bytes) -> None:
        if self.spans and self.spans[-1][1] == pk - 1:
            self.spans[-1][1] = pk
        else:
            self.spans.append([pk, pk])
        self.hash.update(mac)

    def seal(
        self, previous: Seal, *, number: int, at: datetime, awaited: Sequence[Span] = ()
    ) -> Seal:
        through = max(previous.through, self.spans[-1][1])
        made = Seal(
            number=number,
            at=at,
            previous=previous.mac,
            spans=self.spans,
            entries=sum(last - first + 1 for first, last in self.spans),
            digest=self.hash.hexdigest(),
            through=through,
            awaited=spans_without([*awaited, [previous.through + 1, through]], self.spans),
        )
        made.mac = made.true_mac()
        return made


def seal(actor: Actor = SYSTEM) -> None:
    """Seal whatever has been committed since the last seal, if anything has."""
    with transaction.atomic(durable=True):
        made = _next()
    if made:
        with authority(SealJournal.code, actor=actor) as current:
            store.add([made], proof=current.prove())


def latest() -> Seal | None:
    """Return the newest genuine seal. A forged one must not stop the sealing or be handed out."""
    with transaction.atomic(), closing(queries.seals(newest_first=True)) as seals:
        return next((each for each in seals if each.is_genuine), None)


def _next() -> Seal | None:
    # Read first, so that a seal which another worker adds meanwhile takes this one's number.
    number = (Seal.objects.aggregate(last=Max("number"))["last"] or 0) + 1
    previous = latest() or Seal.before_the_first()
    # Asked before the entries are read: if nobody holds an id now, each awaited one is either
    # among them or was rolled back.
    awaited = previous.awaited if previous.awaited and _ids_are_held() else []
    builder, mac_of = SealBuilder(), signer()
    for batch in queries.entries(after=previous):
        for row in batch:
            if mac_of(row[:-1]) == row[-1]:  # A seal never vouches for a forgery.
                builder.add(row[0], row[-1])
    if not builder.spans:
        return None
    return builder.seal(previous, number=number, at=timezone.now(), awaited=awaited)


def _ids_are_held() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(IDS_ARE_HELD)
        return bool(cursor.fetchone()[0])


def seal_to_text(seal: Seal) -> str:
    """Return a seal as text, to be kept where the database's owner cannot reach it."""
    return orjson.dumps(seal.signed | {"mac": seal.mac}).decode()


def seal_from_text(text: str | bytes) -> Seal:
    try:
        values = json.loads(text)  # Unlike orjson, it takes the encodings that Windows saves in.
        seal = Seal(**{name: values[name] for name in (*SIGNED, "mac")})
        seal.at = datetime.fromisoformat(values["at"])
        is_genuine = seal.is_genuine
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise Invalid(_("This is not a saved seal.")) from error
    if not is_genuine:
        raise Invalid(_("This seal is another installation's, or was changed after it was saved."))
    return seal


def spans_without(whole: Iterable[Span], taken: Sequence[Span]) -> list[Span]:
    """Return the spans of `whole` that are left when those in `taken` are removed."""
    left: list[Span] = []
    for first, last in whole:
        for start, end in taken:
            if start <= last and end >= first:
                if start > first:
                    left.append([first, start - 1])
                first = end + 1
        if first <= last:
            left.append([first, last])
    return left
