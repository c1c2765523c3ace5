from contextlib import suppress

from procrastinate.contrib.django import app

from workbench.authority.refusals import TryLater
from workbench.seals import sealing


@app.periodic(cron="* * * * *")
@app.task(name="seals.seal", queueing_lock="seals.seal", priority=1)
def seal(timestamp: int = 0) -> None:
    with suppress(TryLater):
        sealing.seal()
