"""Many workers and a long outage, with nothing killed: every notice arrives, and only once."""

from collections import Counter

import pytest
import uvloop

from cutover.inventory.queries import live_processes
from deliveries.sending.loop import now
from deliveries.sending.sender import MAX_RETRY_SECONDS, ConnectionPool
from deliveries.transports.email import Email
from tests.support import make
from tests.support.mail import MailServer
from tests.support.races import wait_until
from tests.support.sending import notices, settled


@pytest.mark.slow
def test_four_workers_send_each_of_a_hundred_notices_once(processes, mail):
    notices(100)
    for _ in range(4):
        processes.start("worker", EMAIL_URL=mail.url, WORKBENCH_SENDERS="4")
    wait_until(lambda: len(live_processes()) == 4)

    mail.is_silent = True
    make.live()
    wait_until(lambda: len(mail.received) == 16)  # So all four are sending.
    mail.is_silent = False

    assert settled() == {"audited": 100}
    assert Counter(each["Subject"] for each in mail.received) == {f"No. {n}": 1 for n in range(100)}


def test_a_mail_server_that_was_down_for_ten_minutes_is_still_tried_and_soon_found(settings):
    mail = MailServer()
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mail.port
    settings.EMAIL_IS_LOCAL = True

    async def outage():
        pool, down = ConnectionPool(Email(), lambda: None), 0

        async def retry_now():
            pool.retry_at = 0
            pool.open_up_to(1)
            (opening,) = pool.tasks
            await opening

        while down < 600:
            await retry_now()
            assert "Error connecting" in pool.problem
            assert 0 < pool.retry_at - now() <= MAX_RETRY_SECONDS + 1
            down += pool.retry_seconds
        with mail:
            await retry_now()
            assert (len(pool.ready), pool.problem) == (1, "")
            await pool.close()

    uvloop.run(outage())
