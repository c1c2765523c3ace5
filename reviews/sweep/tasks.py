from procrastinate.contrib.django import app

from reviews.sweep import engine, schedule
from reviews.sweep.codes import RunState
from reviews.sweep.models import Run


@app.task(name="reviews.sweep.tasks.execute_sweep")
def execute_sweep(run_id: int) -> None:
    for run in Run.objects.filter(pk=run_id, state=RunState.EXECUTING):
        engine.run_and_report(run, engine.enforce)


@app.periodic(cron="* * * * *")
@app.task(name="reviews.sweep.tasks.sweep", queueing_lock="sweep")
def sweep(timestamp: int) -> None:
    schedule.tick()
