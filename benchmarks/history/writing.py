"""Writing the journal afresh, day by day, with the imports' entries dated to their beginnings."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sized
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from operator import itemgetter
from random import Random

from django.core.management.color import no_style
from django.db import connection

from benchmarks.history.lives import Day, Imported, Life, Waits
from benchmarks.history.staff import Draft, Staff
from reviews.agreements.models import Review
from reviews.casework.models import Findings
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.transaction import authority
from workbench.database import bulk
from workbench.journal.models import Entry
from workbench.journal.signing import SIGNED, signer
from workbench.seals import store
from workbench.seals.actions import SealJournal
from workbench.seals.models import Seal
from workbench.seals.sealing import SealBuilder

# The hours of the agency's day between which things happen.
OVERNIGHT, ARRIVING, WORKING, LEAVING = (2.0, 2.1), (7.5, 9.0), (9.0, 16.5), (16.5, 18.0)
ROWS_AT_ONCE = 2000
COPY = f"COPY journal_entry ({', '.join(SIGNED)}, mac) FROM STDIN (FORMAT binary, FREEZE)"
TYPES = "int8 timestamptz text text int8 int8 int8 int8 text text bytea".split()
IMPORTED = """
    SELECT start_date, agreement.case_id, own.office_id, caregiver_id, own.detail, added.detail
    FROM reviews_agreement AS agreement
    JOIN journal_entry AS own ON own.case_id = agreement.case_id AND own.action = 'agreement.import'
    JOIN journal_entry AS added
        ON added.subject_id = caregiver_id AND added.action = 'recipient.add'
"""


class Journal:
    """Signs and copies entries as they come, and seals them each day."""

    def __init__(self) -> None:
        self.written = 0
        self.seals: list[Seal] = []
        self._mac_of = signer()

    def write(self, timed: Iterable[tuple[datetime, Draft]], *, sealed_at: datetime) -> None:
        builder, mac_of, pk = SealBuilder(), self._mac_of, self.written
        with connection.cursor() as cursor, cursor.copy(COPY) as copy:
            copy.set_types(TYPES)
            for pk, (at, draft) in enumerate(timed, start=self.written + 1):
                row = (pk, at, *draft)
                builder.add(pk, mac := mac_of(row))
                copy.write_row((*row, mac))
        if builder.spans:
            previous = self.seals[-1] if self.seals else Seal.before_the_first()
            self.seals.append(builder.seal(previous, number=previous.number + 1, at=sealed_at))
        self.written = pk


def write(entries: int, *, seed: int) -> None:
    """Up to yesterday. It replaces the journal, which must hold nothing yet but the imports."""
    if Seal.objects.exists():
        raise RuntimeError("This journal has been sealed, so it is in use.")
    gc.disable()  # Nothing here makes a cycle, and each collection would visit every life.
    try:
        History(entries, Random(seed)).write()
    finally:
        gc.enable()


class History:
    def __init__(self, entries: int, random: Random) -> None:
        access = AccessContext.of(HOST)
        self.entries, self.random, self.journal = entries, random, Journal()
        self.zone = access.policy.agency.time_zone
        self.day = Day(Staff(random), random, last=access.today - timedelta(days=1))
        self.waiting: dict[date, list[Waits]] = defaultdict(list)
        self.arriving: dict[date, list[Imported]] = defaultdict(list)
        with connection.cursor() as cursor:
            cursor.execute(IMPORTED)
            for imported in sorted(map(Imported._make, cursor)):
                self.arriving[min(imported.start, self.day.last)].append(imported)
        before = Entry.objects.exclude(action__in=["agreement.import", "recipient.add"])
        self.setting_up = list(
            before.exclude(action="import.agreements").order_by("pk").values_list(*SIGNED[2:])
        )

    def write(self) -> None:
        targets = self._targets()
        with authority(SealJournal.code, actor=HOST) as current, connection.cursor() as cursor:
            cursor.execute(
                "ALTER TABLE journal_entry DISABLE TRIGGER USER; TRUNCATE journal_entry;"
                "ALTER TABLE journal_entry ENABLE TRIGGER USER"
            )
            eve = min(targets) - timedelta(days=1)
            timed = zip(self._times(eve, WORKING, self.setting_up), self.setting_up, strict=True)
            self.journal.write(timed, sealed_at=self._at(eve, 23))
            self.day.staff.link(self._at(eve, 23))
            for today, target in targets.items():
                self._write_day(today, target)
            store.add(self.journal.seals, proof=current.prove())
            for reset in connection.ops.sequence_reset_sql(no_style(), [Entry, Review, Findings]):
                cursor.execute(reset)

    def _targets(self) -> dict[date, int]:
        """How long the journal is by the end of each day. Work grows with the caseload."""
        first = min(self.arriving)
        days = [first + timedelta(days=n) for n in range((self.day.last - first).days + 1)]
        caseloads = accumulate(len(self.arriving[day]) for day in days)
        work = list(
            accumulate(
                cases * (1 if day.weekday() < 5 else 0.02)
                for day, cases in zip(days, caseloads, strict=True)
            )
        )
        return {d: round(self.entries * w / work[-1]) for d, w in zip(days, work, strict=True)}

    def _write_day(self, today: date, target: int) -> None:
        day, timed = self.day, []
        day.run = f"{self.random.getrandbits(128):032x}"
        for hours, lives in [(OVERNIGHT, self._arrivals(today)), (WORKING, self._due(today))]:
            for day.now, life in zip(self._times(today, hours, lives), lives, strict=True):
                # Whatever it has left to do today, or by the last day, it does at once.
                for wanted in life:
                    if (wanted := min(wanted, day.last)) > today:
                        self.waiting[wanted].append(life)
                        break
                timed += [(day.now, draft) for draft in day.drafts]
                day.drafts.clear()
        visits = day.staff.visits(max(0, target - self.journal.written - len(timed)))
        for hours, drafts in zip((ARRIVING, WORKING, LEAVING), visits, strict=True):
            timed += zip(self._times(today, hours, drafts), drafts, strict=True)
        timed.sort(key=itemgetter(0))
        self.journal.write(timed, sealed_at=self._at(today, 22))
        for rows in (day.reviews, day.findings):
            if len(rows) >= ROWS_AT_ONCE or today == day.last:
                bulk.insert(rows)
                rows.clear()

    def _arrivals(self, today: date) -> list[Waits]:
        return [Life(self.day, i.case, i.office).live(i) for i in self.arriving.pop(today)]

    def _due(self, today: date) -> list[Waits]:
        lives = self.waiting.pop(today, [])
        self.random.shuffle(lives)
        return lives

    def _times(self, day: date, hours: tuple[float, float], things: Sized) -> Iterator[datetime]:
        """An instant for each thing, spread evenly."""
        start, end = (self._at(day, hour) for hour in hours)
        step = (end - start) / (len(things) + 1)
        return (start + step * n for n in range(len(things)))

    def _at(self, day: date, hour: float) -> datetime:
        return (datetime.combine(day, time(), self.zone) + timedelta(hours=hour)).astimezone(UTC)
