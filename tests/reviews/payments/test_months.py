from datetime import UTC, datetime, time

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from procrastinate.contrib.django.models import ProcrastinateJob

from deliveries.recipients.models import Recipient
from reviews.payments import jobs, tasks
from reviews.payments.codes import Difference
from reviews.payments.models import Payment, QueuedMonth
from tests.support import make, payments, snapshot
from tests.support.desk import Desk, records_in
from tests.support.payments import month
from tests.support.races import holding, in_background, wait_for_waiters, wait_until
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


def live(agreement):
    found = agreement.payments.exclude(state="void").order_by("month")
    return [(payment.month, str(payment.amount)) for payment in found]


def url(offset=-1, rest=""):
    return f"/payments/{month(offset):%Y-%m}/{rest}"


def test_the_job_pays_each_month_from_the_first_payable_one_and_is_safe_to_repeat():
    agreement = make.agreement(payable_from=month(-2))

    tasks.open_months()
    done = snapshot.business()
    tasks.open_months()

    assert live(agreement) == [(month(offset), "600.00") for offset in (-2, -1, 0)]
    assert snapshot.business() == done
    assert {e.facts["actor"] for e in Entry.objects.filter(action="payment.write")} == {"system"}


def test_the_job_catches_up_after_months_of_downtime_and_a_later_import():
    (first,) = payments.calculated(since=0)
    with time_machine.travel(datetime.combine(month(3), time(12), UTC)):
        (second,) = payments.calculated(since=-2)

    assert [paid for paid, _amount in live(first)] == [month(n) for n in range(4)]
    assert [paid for paid, _amount in live(second)] == [month(n) for n in range(1, 4)]


def test_a_month_ends_at_the_agencys_midnight():
    payments.calculated(since=0)
    payment, following = Payment.objects.get(), month(1)

    for hour, months, offered in [(3, 1, False), (6, 2, True)]:
        with time_machine.travel(datetime.combine(following, time(hour), UTC)):
            tasks.open_months()
            assert Payment.objects.count() == months
            assert ("their month has ended" not in Desk("finance").read(payment)) == offered


def test_a_pause_stops_the_jobs_and_they_catch_up_afterwards():
    (amended,) = payments.calculated()
    payments.amend(amended, "700.00")
    new = make.agreement(payable_from=month(0))
    release = make.pause()
    before = snapshot.business()

    tasks.open_months()
    tasks.drain()
    assert snapshot.business() == before

    make.resume(release)
    tasks.open_months()
    assert live(amended)[0] == (month(), "700.00")
    assert live(new) == [(month(0), "600.00")]


def test_an_agreement_that_ended_is_paid_up_to_that_day_and_a_pending_one_is_not_paid():
    since = month(-2).replace(day=11)
    ended = make.agreement(
        status="terminated", status_since=since, status_reason="adoption", renewal_due=""
    )
    pending = make.agreement(status="pending", renewal_due="")

    jobs.catch_up()

    assert [paid for paid, _amount in live(ended)] == [month(-3), month(-2)]
    assert payments.payment(ended, -2).days == 10
    assert live(pending) == []
    assert records_in(Desk("finance").get(url(-1, "missing/"))) == []


def test_a_per_diem_on_the_20th_pays_19_days_with_no_sweep():
    (agreement,) = payments.calculated(programme="relative-rate")

    Desk("supervisor").do("agreement.record_per_diem", agreement, on=month().replace(day=20))
    tasks.drain()

    assert ", 19 days" in Desk("finance").read(payments.payment(agreement))
    assert len(live(agreement)) == 1


def test_an_amendment_blocks_the_payment_until_it_is_replaced():
    old, finance = payments.payment(), Desk("finance")

    payments.amend(old.agreement, "700.00")
    assert records_in(finance.get(url(-1, "?tab=blocked"))) == [old.pk]
    assert "has to be recalculated first" in finance.read(old)

    tasks.drain()
    assert live(old.agreement) == [(month(), "700.00"), (month(0), "700.00")]
    assert "Payment voided" in finance.read(old)
    assert "$700.00" in finance.read(old.agreement).partition("Payments")[2]


def test_a_change_never_reaches_before_the_first_payable_month():
    (agreement,) = payments.calculated()

    payments.amend(agreement, "700.00", month(-6))

    assert set(QueuedMonth.objects.values_list("month", flat=True)) == {month(), month(0)}


def test_each_month_is_paid_to_its_own_caregiver_even_when_it_is_repaired_later():
    agreement, other = payments.calculated(2)
    Desk("supervisor").do(
        "agreement.change_caregiver",
        agreement,
        known=other.caregiver.payee_id,
        first_month=f"{month(0):%Y-%m}",
    )
    tasks.drain()
    assert "Another payee" in Desk("finance").read(url(0, "differences/?tab=payee"))
    assert records_in(Desk("finance").get(url(0, "differences/"))) == [agreement.pk]

    payments.amend(agreement, "700.00")
    tasks.drain()

    assert payments.payment(agreement, -1).payee_id == agreement.caregiver.payee_id
    assert payments.payment(agreement, 0).payee_id == other.caregiver.payee_id


def test_a_payment_with_no_payee_id_is_blocked_until_there_is_one():
    (agreement,), finance = payments.calculated(payee_id=""), Desk("finance")
    assert "$600.00No payee ID" in finance.read(url(-1, "?tab=blocked"))
    assert "has no payee ID" in finance.read(payments.payment(agreement))

    with make.past_the_guards():
        Recipient.objects.filter(pk=agreement.caregiver_id).update(payee_id="NEW-1")
    jobs.catch_up()

    assert "is released" in finance.do("payment.release", payments.payment(agreement))


def test_months_over_a_year_back_are_listed_until_finance_lets_them_through():
    agreement, finance = payments.with_old_months(), Desk("finance")
    assert [amount for _month, amount in live(agreement)] == ["600.00"] * 2 + ["700.00"] * 13
    assert "back over a year" in finance.read("/payments/held-up/")

    finance.do("payment.recalculate_many", rows=[agreement])
    tasks.drain()

    assert {amount for _month, amount in live(agreement)} == {"700.00"}
    assert records_in(finance.get("/payments/held-up/")) == []


def test_a_month_that_keeps_failing_spares_the_rest_and_is_shown_for_another_try():
    first = make.agreement(payable_from=month(0))
    broken = make.agreement(payable_from=month(), start_date=month().replace(day=10))
    last = make.agreement(payable_from=month(0))
    with make.past_the_guards():  # It is now active on days that have no terms.
        broken.intervals.create(status="active", starts_on=month())
    finance = Desk("finance")

    for _attempt in range(jobs.MOST_ATTEMPTS):
        jobs.catch_up()
        assert QueuedMonth.objects.get().state == "waiting"
        payments.lapse_leases()
    jobs.catch_up()

    assert live(first) == live(last) == [(month(0), "600.00")]
    assert "Could not be calculated" in finance.read(url(-1, "missing/"))
    assert records_in(finance.get("/payments/held-up/")) == [broken.pk]

    with make.past_the_guards():
        broken.terms.create(monthly_amount="600", starts_on=month(), cause="amendment")
    finance.do("payment.recalculate", broken)
    tasks.drain()
    assert live(broken) == [(month(), "600.00"), (month(0), "600.00")]


def test_a_change_that_arrives_after_the_claim_is_not_lost():
    (agreement,) = payments.calculated()
    payments.amend(agreement, "700.00")
    form = Desk("supervisor").open("agreement.amend", agreement)

    with holding(agreement.case):
        change = in_background(lambda: form.send(monthly_amount="800.00", on=month()))
        wait_for_waiters(1)
        draining = in_background(jobs.drain_chunk)
        wait_for_waiters(2)
    assert (change.result().status_code, draining.result()) == (302, 2)
    tasks.drain()

    assert live(agreement) == [(month(), "800.00"), (month(0), "800.00")]


def test_a_worker_killed_in_the_middle_of_the_drain_loses_and_repeats_nothing(processes):
    agreements = make.agreements(130)
    jobs.open_next(0)
    assert QueuedMonth.objects.count() > jobs.CHUNK_SIZE

    # The last agreement's payments cannot be committed while their payee is held like this.
    with holding(agreements[-1].caregiver) as other:
        other.execute(
            "SELECT FROM deliveries_recipient WHERE id = %s FOR UPDATE",
            [agreements[-1].caregiver_id],
        )
        worker = processes.start("worker")
        wait_for_waiters(1)
        wait_until(Payment.objects.exists)
        worker.kill()
        worker.wait()
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
    assert Payment.objects.count() == jobs.CHUNK_SIZE
    assert not QueuedMonth.objects.filter(lease_ends_at=None).exists()

    payments.lapse_leases()
    tasks.drain()

    assert not QueuedMonth.objects.exists()
    assert Payment.objects.count() == Entry.objects.filter(action="payment.write").count() == 520


def test_a_change_calls_the_drain_without_waiting_for_the_schedule():
    first, second = payments.calculated(2)

    payments.amend(first, "700.00")
    payments.amend(second, "700.00")

    queued = ProcrastinateJob.objects.filter(task_name=tasks.drain.name)
    assert [(job.status, job.scheduled_at) for job in queued] == [("todo", None)]


def test_the_number_of_queries_does_not_grow_with_the_agreements():
    def queries(many):
        make.agreements(many)
        with CaptureQueriesContext(connection) as captured:
            jobs.catch_up()
        return len(captured)

    assert queries(2) == queries(40)


def test_the_queries_of_a_batch_do_not_grow_with_its_payments():
    def queries(many):
        payments.calculated(many)
        with CaptureQueriesContext(connection) as captured:
            payments.disbursed()
        return len(captured)

    queries(2)  # The first also loads what is then cached.
    assert queries(2) == queries(40)


def test_the_month_page_sums_up_what_is_due_blocked_missing_and_different():
    _same, raised, stopped = payments.calculated(3, since=-2)
    payments.calculated(payee_id="", monthly_amount="250.00")
    payments.amend(raised, "700.00")
    Desk("supervisor").do("agreement.terminate", stopped, reason="adoption", on=month())
    jobs.catch_up()
    late, finance = make.agreement(payable_from=month()), Desk("finance")

    page = finance.read("/payments/")

    for tile in (
        "2 Due$1,300.00",
        "1 Blocked$250.00",
        "1 Missing",
        "3 Differ from last month",
    ):
        assert tile in page
    assert f"not yet released: {month(-2):%B %Y} " in page
    assert "Change from last month-$250.00" in finance.read(f"/do/batch.release/{month():%Y%m}/")
    assert records_in(finance.get(url(-1, "missing/"))) == [late.pk]
    for part in ("missing/", "?tab=due"):
        inner = finance.read(url(-1, part))
        assert ("The month's totals" in inner, "$1,300.00" in inner) == (True, False)
    exported = b"".join(finance.get(url(-1, "differences/?export=csv"))).decode()
    assert f"{stopped},{stopped.case.subject},Stopped,600.00,,-600.00" in exported
    assert f"{raised},{raised.case.subject},More,600.00,700.00,100.00" in exported


def test_the_tab_that_home_leads_to_offers_the_release_and_names_other_months():
    payments.calculated(since=-2)

    page = Desk("finance").read("/payments/?tab=due")

    assert "Release as a batch" in page
    assert f"not yet released: {month(-2):%B %Y} " in page


def test_each_kind_of_difference_has_its_own_tab():
    same, more, less, stopped, payee = payments.calculated(5, since=-2)
    (new,) = payments.calculated()
    for agreement, amount in [(more, "700.00"), (less, "500.00"), (payee, "700.00")]:
        payments.amend(agreement, amount)
    supervisor, finance = Desk("supervisor"), Desk("finance")
    supervisor.do("agreement.terminate", stopped, reason="adoption", on=month())
    handover = {"known": same.caregiver.payee_id, "first_month": f"{month():%Y-%m}"}
    supervisor.do("agreement.change_caregiver", payee, **handover)
    jobs.catch_up()

    tabs = {"new": new, "stopped": stopped, "more": more, "less": less, "payee": payee}
    for how, agreement in tabs.items():
        exported = b"".join(finance.get(url(-1, f"differences/?tab={how}&export=csv"))).decode()
        (row,) = exported.splitlines()[1:]
        assert row.startswith(f"{agreement},{agreement.case.subject},{Difference(how).label},")
    assert "5 Differ from last month" in finance.read(url())


def test_differences_are_counted_to_99():
    payments.calculated(100)
    assert "99+ Differ from last month" in Desk("finance").read(url())


@pytest.mark.parametrize("let_in", [False, True])
def test_a_restricted_case_is_in_a_months_figures_only_for_those_let_in(let_in):
    payments.calculated()
    (paid,) = payments.calculated(since=-2, monthly_amount="250.00")
    payments.amend(paid, "300.00")
    jobs.catch_up()
    for agreement in (paid, make.agreement(payable_from=month())):
        make.restrict(agreement, to=["supervisor", *["finance"] * let_in])

    page = Desk("finance").read(url())

    seen = ("2 Due$900.00", "1 Missing", "2 Differ")
    for tile in seen if let_in else ("1 Due$600.00", "0 Missing", "1 Differ"):
        assert tile in page
    assert ("Other months" in page) == let_in


@pytest.mark.parametrize("path", ["2026-13", "2999-01", "0000-01"])
def test_a_month_that_is_not_real_or_has_not_begun_is_not_found(path):
    assert Desk("finance").get(f"/payments/{path}/").status_code == 404
