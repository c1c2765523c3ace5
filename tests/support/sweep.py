"""Candidates for the sweep, and the steps that a worker would take."""

from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from deliveries.codes import DeliveryState
from deliveries.sending import transactions
from deliveries.transports.contract import ProviderQueue, SendResult
from reviews.agreements.models import Agreement
from reviews.reminders import tasks as reminders
from reviews.sweep import tasks
from reviews.sweep.models import Hold, Run
from tests.support import cast, make
from tests.support.desk import Desk
from workbench.authority.clock import add_months
from workbench.authority.models import Office


def local(day, hour=12, minute=0):
    """An instant on the agency's clock."""
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return datetime.combine(day, time(hour, minute), ZoneInfo(cast.TIME_ZONE)).astimezone(UTC)


def overdue(many=1, **columns):
    return make.agreements(many, **{"renewal_due": make.day(-40), **columns})


def suspended(since=None, **columns):
    since = since or add_months(make.today(), -4)
    return make.agreement(
        status="suspended",
        status_since=since,
        **{"status_reason": "review_overdue", "renewal_due": add_months(since, -2), **columns},
    )


def on_per_diem(since=None, **columns):
    return make.agreement(programme="relative-rate", per_diem_from=since or make.day(-5), **columns)


def office(code):
    return Office.objects.get(code=code)


def switch_on(*legs):
    make.change_policy(*((f"enforce_{leg} = false", f"enforce_{leg} = true") for leg in legs))


def send_email(state=DeliveryState.DELIVERED):
    """What the sender does with every waiting email, given this answer from its provider."""
    claimed = transactions.claim(ProviderQueue("email"), 1000, worker=1).rows
    transactions.finish(
        ProviderQueue("email"), [(row, SendResult(state, "A reply")) for row in claimed]
    )
    return claimed


def warn():
    reminders.tick()
    return send_email()


def preview(at="R-N", *, by="regional", unwarned=True):
    """Unless told otherwise it includes the unwarned, so that no test has to wait ten days."""
    answers = {"include": Hold.UNWARNED, "reason": "They were telephoned."} if unwarned else {}
    Desk(by).do("sweep.preview", office(at), **answers)
    return Run.objects.latest("pk")


def start(run, *, by="regional", **counts):
    Desk(by).do("sweep.execute", run, **counts)


def work(run):
    tasks.execute_sweep(run_id=run.pk)
    run.refresh_from_db()


def execute(run, *, by="regional", **counts):
    start(run, by=by, **counts)
    work(run)


def daily():
    tasks.tick()
    return Run.objects.get(office=None, as_of=make.today())


def status(agreement):
    return Agreement.objects.values_list("status", "status_reason").get(pk=agreement.pk)


def rows(run, column):
    return dict(run.rows.values_list("agreement", column))


def send_all():
    """Send what waits, and then whatever had to be written again."""
    make.live()
    return send_email() + send_email()
