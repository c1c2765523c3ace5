"""Checks the entries in one pass, in the order of their ids, against the spans of the seals."""

import hashlib
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from workbench.journal.signing import signer
from workbench.seals import queries, spans
from workbench.seals.models import Seal
from workbench.seals.verification.chain import Chain
from workbench.seals.verification.report import FaultKind, VerificationReport

SPANS = """
    SELECT spans[n][1], spans[n][2], number, CASE WHEN n = array_length(spans, 1) THEN digest END
    FROM seals_seal, generate_subscripts(spans, 1) AS n
    WHERE number > %s AND number <> ALL(%s::bigint[]) ORDER BY 1, 3
"""


class SealedSpan(NamedTuple):
    first: Any
    last: Any
    seal: int
    digest: str | None  # On a seal's last span.


NO_MORE = SealedSpan(math.inf, math.inf, 0, None)


class EntryCheck:
    """Goes through the entries once, with a running hash for each seal that it is partway in."""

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
        if not is_genuine:
            sentence = _("Entry %d was inserted, or altered before it was sealed.")
            self.report.find(FaultKind.ENTRY_INSERTED, "entry", pk, sentence % pk)
        elif self.chain.is_whole and pk <= newest.through and not spans.holds(newest.awaited, pk):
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
