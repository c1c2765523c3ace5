"""Verifies the journal, its seals and the records that it describes."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from workbench.authority.actors import Actor
from workbench.authority.transaction import authority
from workbench.journal.models import Entry
from workbench.journal.signing import signer
from workbench.seals import queries, sealing, store
from workbench.seals.models import Seal, Verification
from workbench.seals.record_checks import check_records
from workbench.seals.report import FaultKind, VerificationReport

# It is called with the table that is being checked, and how many more of its rows are done.
Progress = Callable[[type[Model], int], None]

BEGIN_SNAPSHOT = """
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
    SET LOCAL jit = off;
    SET LOCAL work_mem = '64MB'
"""
SPANS = """
    SELECT spans[n][1], spans[n][2], number, CASE WHEN n = array_length(spans, 1) THEN digest END
    FROM seals_seal, generate_subscripts(spans, 1) AS n
    WHERE number > %s AND number <> ALL(%s::bigint[]) ORDER BY 1, 3
"""


def verify(
    *, since: str = "", seal: Seal | None = None, progress: Progress = lambda model, rows: None
) -> VerificationReport:
    """Check everything as it stood at one moment. Writers carry on, and nothing is written.

    With `since`, the `mark` of an earlier report, it checks only the seals and entries that came
    after that, and the records which they name. `seal` was saved earlier, and must still be there.

    A caller that is already in a transaction must hold the gate exclusively, so that nothing moves.
    """
    start = sealing.seal_from_text(since) if since else None
    report = VerificationReport(began_at=timezone.now(), saved_seal=seal.number if seal else None)
    is_own_transaction = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_own_transaction:
            cursor.execute(BEGIN_SNAPSHOT)
        seals = _check_seals(report, start=start, saved=[each for each in (start, seal) if each])
        EntryCheck(report, seals, start).run(partial(progress, Entry))
        for path in settings.RECORD_CHECKS:
            check = import_string(path)()
            check_records(report, check, start=start, advance=partial(progress, check.model))
    if report.is_clean and seals.newest.number:
        report.mark = sealing.seal_to_text(seals.newest)
    return report


def record(report: VerificationReport, *, actor: Actor) -> None:
    """Store the result of a check of the whole journal, for the Seals page to show."""
    verification = Verification(
        at=report.began_at,
        entries=report.entries,
        faults=report.counts.total(),
        findings=[finding.sentence for finding in report.findings],
        saved_seal=report.saved_seal,
    )
    with authority("journal.verify", actor=actor) as current:
        store.add_verification(verification, proof=current.prove())


def mark_now() -> str:
    """Return the newest seal as text, which `verify` takes as `since`."""
    newest = sealing.latest()
    return sealing.seal_to_text(newest) if newest else ""


@dataclass
class Chain:
    newest: Seal  # The newest genuine seal.
    is_whole: bool = True
    # Altered seals say nothing that can be trusted about entries.
    altered: list[int] = field(default_factory=list)


def _check_seals(report: VerificationReport, *, start: Seal | None, saved: Sequence[Seal]) -> Chain:
    """Check that each seal after `start` is genuine and follows the last, and none is gone."""
    chain = Chain(start or Seal.before_the_first())
    number, links_to = chain.newest.number, chain.newest.mac
    for seal in queries.seals(after=start):
        report.seals += 1
        if not seal.is_genuine:
            sentence = _("Seal %d was altered or inserted.") % seal.number
            report.find(FaultKind.SEAL_ALTERED, "seal", seal.number, sentence)
            chain.altered.append(seal.number)
            if seal.number == number + 1:
                number, links_to = seal.number, ""
            continue
        if seal.number > number + 1:
            sentence = _removed(number + 1, seal.number - 1)
            report.find(FaultKind.SEAL_REMOVED, "seal", number + 1, sentence)
        elif links_to and seal.previous != links_to:
            sentence = _("Seal %d does not follow the one before it: one of them was replaced.")
            report.find(FaultKind.SEAL_ALTERED, "seal", seal.number, sentence % seal.number)
            chain.altered.append(seal.number)
        chain.newest, number, links_to = seal, seal.number, seal.mac
    chain.is_whole = report.is_clean
    for seal in saved:
        _check_saved(report, seal)
    return chain


def _check_saved(report: VerificationReport, saved: Seal) -> None:
    if Seal.objects.filter(number=saved.number, mac=saved.mac).exists():
        return
    facts = {"seal": saved.number, "through": saved.through}
    if Seal.objects.filter(number__gte=saved.number).exists():
        sentence = _(
            "The journal no longer holds the saved seal %(seal)d, which reached entry "
            "%(through)d. It was cut short or rewritten, and has been sealed since."
        )
    else:
        sentence = _(
            "The journal was cut short: its seals end before the saved seal %(seal)d, which "
            "reached entry %(through)d."
        )
    report.find(FaultKind.CUT_SHORT, "seal", saved.number, sentence % facts)


def _removed(first: int, last: int) -> str:
    if first == last:
        return _("Seal %d was removed.") % first
    return _("Seals %(first)d to %(last)d were removed.") % {"first": first, "last": last}


class SealedSpan(NamedTuple):
    first: Any
    last: Any
    seal: int
    digest: str | None  # On a seal's last span.


NO_MORE = SealedSpan(math.inf, math.inf, 0, None)


class EntryCheck:
    """Checks the entries in order of id, with a running hash for each seal not yet finished."""

    # The next id and the last id of the current span. Both are infinite after the last span.
    expected: Any
    last: Any
    add: Callable[[bytes], None]

    def __init__(self, report: VerificationReport, chain: Chain, start: Seal | None) -> None:
        self.report, self.chain, self.start = report, chain, start
        self.hashes: dict[int, Any] = {}
        self.explained: set[int] = set()  # Seals whose digest is bound to differ.
        self.spans_ahead = self._spans()
        self._enter(next(self.spans_ahead, NO_MORE))

    def run(self, advance: Callable[[int], None]) -> None:
        mac_of = signer()
        for batch in queries.entries(after=self.start):
            for row in batch:
                pk, mac = row[0], row[-1]
                is_genuine = mac_of(row[:-1]) == mac
                if is_genuine and pk == self.expected and pk <= self.last:
                    self.add(mac)
                    self.expected += 1
                else:
                    self._check_unexpected(pk, mac, is_genuine)
            self.report.entries += len(batch)
            advance(len(batch))
        while self.span is not NO_MORE:
            self._leave()

    def _check_unexpected(self, pk: int, mac: bytes, is_genuine: bool) -> None:
        """Deal with an entry that is altered, or is not the next one in the current span."""
        while pk > self.last:
            self._leave()
        if pk < self.expected:
            self._unsealed(pk, is_genuine)
            return
        self._report_missing(until=pk - 1)
        if is_genuine:
            self.add(mac)
        else:
            self._report(FaultKind.ENTRY_ALTERED, pk, _("Entry %d was altered.") % pk)
        self.expected = pk + 1

    def _unsealed(self, pk: int, is_genuine: bool) -> None:
        newest = self.chain.newest
        is_awaited = any(first <= pk <= last for first, last in newest.awaited)
        if not is_genuine:
            sentence = _("Entry %d was inserted, or altered before it was sealed.")
            self.report.find(FaultKind.ENTRY_INSERTED, "entry", pk, sentence % pk)
        elif self.chain.is_whole and pk <= newest.through and not is_awaited:
            sentence = _("Entry %d was inserted: it was not there when its neighbours were sealed.")
            self.report.find(FaultKind.ENTRY_INSERTED, "entry", pk, sentence % pk)
        else:
            self.report.unsealed += 1

    def _enter(self, span: SealedSpan) -> None:
        self.span, self.expected, self.last = span, span.first, span.last
        self.add = self.hashes.setdefault(span.seal, hashlib.sha256()).update

    def _leave(self) -> None:
        span = self.span
        self._report_missing(until=span.last)
        if span.digest:
            found = self.hashes.pop(span.seal).hexdigest()
            if found != span.digest and span.seal not in self.explained:
                # Its MAC is good, so it comes from a copy of this database that went its own way.
                sentence = _("An entry under seal %d was replaced by another with the same id.")
                self.report.find(FaultKind.ENTRY_ALTERED, "seal", span.seal, sentence % span.seal)
            self.explained.discard(span.seal)
        self._enter(next(self.spans_ahead, NO_MORE))

    def _report_missing(self, *, until: int) -> None:
        first = self.expected
        if first == until:
            self._report(FaultKind.ENTRY_REMOVED, first, _("Entry %d was removed.") % first)
        elif first < until:
            sentence = _("Entries %(first)d to %(last)d were removed.")
            self._report(FaultKind.ENTRY_REMOVED, first, sentence % {"first": first, "last": until})

    def _report(self, kind: FaultKind, pk: int, sentence: str) -> None:
        self.explained.add(self.span.seal)
        self.report.find(kind, "entry", pk, sentence)

    def _spans(self) -> Iterator[SealedSpan]:
        after = self.start.number if self.start else 0
        for batch in queries.rows(SPANS, [after, self.chain.altered]):
            yield from map(SealedSpan._make, batch)
