"""The journal's pages beside a bare view, its export, and verifying it."""

import html
import os
import re
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from urllib.parse import urlencode

from benchmarks import agency, bare
from benchmarks.results import Result, at_least, at_most, beside, in_turns, milliseconds
from benchmarks.scale import scaled
from benchmarks.visitor import Visitor
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.journal.models import Entry

SIZE = os.environ.get("JOURNAL_SIZE", "large")
ONLY_READS = True
ROUNDS, PATIENCE_MS = scaled(15, trial=2), 2000
READERS = {"county": "supervisor", "state": "auditor"}
MOST_EXPORTED = 1_000_000


def measure() -> Iterator[Result]:
    entries = Entry.objects.count()
    seconds, megabytes = agency.run("verify")
    name = f"verify {entries:,} entries and their records, start-up included"
    yield at_least(name, entries / seconds, "entries a second", 100_000)
    yield at_most("verify's peak memory", megabytes, "MB", 150)
    for scope, username in READERS.items():
        yield from _pages(scope, Visitor(username))
    yield from _export(Visitor("auditor"))


def _filters() -> dict[str, dict[str, object]]:
    """Return filters with values from a year back in the largest county, which both readers see."""
    then = AccessContext.of(HOST).now - timedelta(days=365)
    day = then.date()
    older = Entry.objects.filter(at__lt=then, office__code="ALDER").order_by("-at")
    approval = older.filter(action="review.approve")[0]
    person = {"person": approval.actor.username}
    return {
        "everything": {},
        "a person": person,
        "an office": {"office": approval.office_id},
        "a common action": {"action": "review.submit"},
        "a rare action": {"action": "agreement.terminate"},
        "a case, by reference": {"q": approval.case.reference},
        "a record": {"subject": f"case:{approval.case_id}"},
        "a run": {"run": older.filter(action="agreement.import")[0].run},
        "a month": {"from": day - timedelta(days=30), "to": day},
        "refusals": {"tab": "refused"},
        "a person and an action": person | {"action": "review.approve"},
        "a person and an action that they never took": person | {"action": "review.submit"},
    }


def _pages(scope: str, visitor: Visitor) -> Iterator[Result]:
    long_ago = AccessContext.of(HOST).today - timedelta(days=3 * 365)
    urls = {}
    for name, asked in _filters().items():
        urls[f"{name}, first page"] = first = f"/audit/?{urlencode(asked)}"
        old = f"/audit/?{urlencode({'to': long_ago} | asked)}"
        if deep := _following(visitor, old) or _following(visitor, first):
            urls[f"{name}, deep page"] = deep
    timers = {name: partial(milliseconds, partial(visitor.get, url)) for name, url in urls.items()}
    times = in_turns(timers | {bare.NAME: bare.timer(scope)}, rounds=ROUNDS, patience=PATIENCE_MS)
    for name in urls:
        yield beside(f"{scope}: {name}", times[name], bare.NAME, times[bare.NAME], within=3)


def _following(visitor: Visitor, url: str) -> str:
    found = re.search(r'rel="next" href="([^"]+)"', visitor.get(url).text)
    return f"/audit/{html.unescape(found[1])}" if found else ""


def _export(visitor: Visitor) -> Iterator[Result]:
    """Time exporting the first million rows. The rate is steady, so they stand for the rest."""
    start, lines = time.perf_counter(), -1
    request = visitor.requests.get("/audit/?export=csv")
    response = visitor.handler(request.environ, lambda *args: None)
    assert response.status_code == 200
    for chunk in response:
        if (lines := lines + chunk.count(b"\r\n")) >= MOST_EXPORTED:
            break
    rate = lines / (time.perf_counter() - start)
    response.close()
    yield at_least(f"export {lines:,} entries as CSV", rate, "rows a second", 50_000)
    yield at_most("the export's peak memory", agency.peak_megabytes(os.getpid()), "MB", 150)
