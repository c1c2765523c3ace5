from procrastinate.contrib.django import app

from cutover.releases import alerts, journal_check


@app.task(name="cutover.tasks.verify_journal")
def verify_journal() -> None:
    journal_check.work()


@app.periodic(cron="* * * * *")
@app.task(name="cutover.tasks.alert_owners", queueing_lock="alert_owners")
def alert_owners(timestamp: int) -> None:
    alerts.send_due()
