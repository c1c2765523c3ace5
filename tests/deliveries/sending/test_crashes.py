import random
from collections import Counter

import pytest

from deliveries.ledger.models import Delivery
from tests.support import make
from tests.support.races import wait_until
from tests.support.sending import notices, settled, states

WORKERS, SENDERS, KILLS = 4, 8, 6


@pytest.mark.slow
def test_four_workers_killed_at_random_send_no_message_twice(processes, mail):
    for agreement in make.agreements(100):
        notices(20, agreement)
    make.live()

    def start():
        brief = {"WORKBENCH_SENDERS": str(SENDERS), "WORKBENCH_SEND_SECONDS": "5"}
        return processes.start("worker", EMAIL_URL=mail.url, **brief)

    chance = random.Random(4)
    workers = [start() for _ in range(WORKERS)]
    for moment in sorted(chance.sample(range(100, 1500), KILLS)):
        wait_until(lambda moment=moment: len(mail.received) >= moment)
        workers.pop(chance.randrange(WORKERS)).kill()
        workers.append(start())
    wait_until(lambda: len(mail.received) > 2000 - KILLS * SENDERS or not states()["prepared"])
    assert settled().total() == 2000

    copies = Counter(message["Message-ID"].strip() for message in mail.received)
    assert set(copies.values()) == {1}
    possible = {"audited": {1}, "refused": {0}, "unknown": {0, 1}}
    for message_id, state in Delivery.objects.values_list("message_id", "state"):
        assert copies[message_id] in possible[state]
    abandoned = Delivery.objects.filter(state="unknown", sender__isnull=False, late_reply=None)
    by_worker = Counter(abandoned.values_list("sender", flat=True))
    assert 1 <= len(by_worker) <= KILLS
    assert max(by_worker.values()) <= SENDERS
