from procrastinate.contrib.django import app

from reviews.reminders import schedule


@app.periodic(cron="*/10 * * * *")
@app.task(name="reviews.reminders.tasks.remind", queueing_lock="remind")
def remind(timestamp: int) -> None:
    schedule.tick()
