"""Verifying the journal, its seals and the records that it tells of."""

from collections.abc import Callable
from functools import partial

from django.db import connection, transaction
from django.db.models import Model
from django.utils.module_loading import autodiscover_modules

from workbench.journal.models import Entry
from workbench.seals import chain, records, saved
from workbench.seals.entries import Walk
from workbench.seals.models import Seal
from workbench.seals.report import Report
from workbench.seals.watching import WATCHES

# Told of each step: the table that is being checked, and how many more of its rows are done.
Progress = Callable[[type[Model], int], None]

ONE_MOMENT = """
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
    SET LOCAL jit = off;
    SET LOCAL work_mem = '64MB'
"""


def verify(
    *, since: str = "", seal: Seal | None = None, progress: Progress = lambda model, rows: None
) -> Report:
    """Check everything as it stood at one moment. Writers carry on, and nothing is written.

    With `since`, the `mark` of an earlier report, it checks only the seals and entries that came
    after that, and the records which they name. `seal` was saved earlier, and must still be there.
    It needs a transaction of its own.
    """
    autodiscover_modules("watched")
    start = saved.from_text(since) if since else None
    report = Report()
    with transaction.atomic(durable=True):
        with connection.cursor() as cursor:
            cursor.execute(ONE_MOMENT)
        seals = chain.check(report, start=start, saved=[each for each in (start, seal) if each])
        Walk(report, seals, start).run(partial(progress, Entry))
        for watch in WATCHES:
            records.check(report, watch, start=start, advance=partial(progress, watch.model))
    if report.is_clean and seals.newest.number:
        report.mark = saved.as_text(seals.newest)
    return report
