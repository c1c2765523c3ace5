"""Back up, pay and send, restore and resume, with real processes."""

from collections import Counter

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from procrastinate.contrib.django.models import ProcrastinateJob

from cutover.restore.models import Restore
from deliveries.hold_api.models import Hold
from deliveries.ledger.models import Delivery
from deliveries.payer.queries import unresolved
from reviews.payments import jobs
from reviews.payments.models import Batch, Month, Payment
from reviews.reminders import tasks
from tests.support import make, payer, payments, restores, sending
from tests.support.desk import Desk
from tests.support.installations import output
from tests.support.races import wait_until


def downloaded(response):
    return SimpleUploadedFile("list.csv", b"".join(response.streaming_content))


def states():
    return Counter(Payment.objects.filter(month=payments.month()).values_list("state", flat=True))


def test_a_batch_and_notices_that_went_after_the_backup_do_not_go_again(
    processes, back_up, spare, mail
):
    make.live()
    first, *_others = payments.calculated(3, renewal_due=make.day(60))
    sending.notices(2, first)
    file = back_up()

    tasks.tick()
    worker = processes.start("worker", EMAIL_URL=mail.url)
    sent = sending.settled().total()
    worker.terminate()
    worker.wait()
    assert len(mail.received) == sent == 5
    batch = payments.released()
    banks_copy = downloaded(Desk("finance").get(reverse("batch_file", args=[batch.pk])))

    assert "Restored, and paused" in output(spare.run("restore", file))
    spare.move_in()
    restores.allow()
    restore = Restore.under_way()
    assert (states(), sending.states()) == ({"due": 3}, {"unknown": 5})
    assert not ProcrastinateJob.objects.filter(status="doing").exists()
    Desk("finance").do("restore.list_paid", restore, file=banks_copy, total="1800")
    restores.reopen(restore)

    payments.calculated(renewal_due=make.day(60))
    tasks.tick()
    Desk("supervisor").do("repeat.send", Delivery.objects.get(state="cancelled"))
    processes.start("worker", EMAIL_URL=mail.url)
    assert sending.settled() == {"unknown": 5, "cancelled": 1, "audited": 1}
    assert len({(each["To"], each["Subject"]) for each in mail.received}) == len(mail.received) == 6
    assert states() == {"disbursed": 3, "due": 1}
    assert payments.released().count == 1
    assert Batch.objects.get().pk > batch.pk
    output(processes.run("verify"))


def test_what_the_payer_paid_after_the_backup_is_not_paid_again(processes, back_up, spare):
    """The payer is the first database, which forgets nothing."""
    payer.register_clients()
    at_payer = processes.serve("web")
    with payer.override_settings(PAYER=payer.setting(at_payer)):
        admitted, *_later = payments.calculated(3)
        payer.admitted(payments.payment(admitted))
        file = back_up()

        Desk("finance").do("batch.release", Month.of(payments.month()), **payments.figures())
        payer.run()
        assert states() == {"disbursed": 3}
        holds = downloaded(Desk("finance").get(reverse("holds") + "?export=csv"))
        ours = processes.environment["DATABASE_URL"]

        output(spare.run("restore", file))
        spare.move_in()
        restores.allow()
        restore = Restore.under_way()
        Desk("finance").do("restore.list_paid", restore, file=holds, total="1800")
        assert states() == {"disbursed": 2, "due": 1}
        restores.reopen(restore)
        processes.start("worker", **payer.variables(at_payer))
        wait_until(lambda: not unresolved().exists())
        jobs.catch_up()

    assert states() == {"disbursed": 3}
    assert not Hold.objects.exists()
    spare.url = ours
    assert spare.sql("SELECT state, count(*) FROM holds_hold GROUP BY state") == [("bound", 3)]
