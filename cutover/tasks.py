from procrastinate.contrib.django import app

from cutover.releases import alerts
from cutover.releases.journal_check import job


@app.task(name="cutover.tasks.verify_journal")
def verify_journal() -> None:
    job.work()


@app.periodic(cron="* * * * *")
@app.task(name="cutover.tasks.alert_owners", queueing_lock="alert_owners")
def alert_owners(timestamp: int) -> None:
    alerts.send_due()
