"""Recoveries, write-offs and reissues that version 0.1.0 stored.

That version wrote the backup. In it, five agreements were each paid 600.00 for one month. Then:

- OVERPAID was cut to 450.00, and a recovery was approved.
- REINSTATED had the same, was put back to 600.00, and a top-up was approved but not released.
- SWALLOWED was raised to 800.00 with the difference written off, put back, and raised to 680.00.
- FORGIVEN was cut to 550.00, and the difference was written off.
- RETURNED came back from the bank, and a reissue was proposed.
"""

import gzip
from pathlib import Path

import pytest

from cutover.restore.models import Restore
from reviews.payments import jobs
from reviews.payments.models import Adjustment, Payment
from tests.support import make, restores, seals
from tests.support.desk import Desk, action_url, records_in
from tests.support.installations import output

BACKUP = Path(__file__).with_name("first_release_adjustments.backup.gz")


def adjustment(reference, resolution):
    return Adjustment.objects.get(agreement__case__reference=reference, resolution=resolution)


def open_adjustments():
    found = Adjustment.objects.filter(stage="open")
    return dict(found.values_list("agreement__case__reference", "amount"))


@pytest.mark.slow
def test_finance_confirms_them_and_nobody_is_paid_twice_or_left_short(processes, spare, tmp_path):
    (tmp_path / "backup").write_bytes(gzip.decompress(BACKUP.read_bytes()))
    output(spare.run("restore", tmp_path / "backup"))
    spare.move_in()
    assert seals.said() == []
    restores.allow()
    restores.reopen(Restore.under_way())
    finance, top_up = Desk("finance"), Payment.objects.get(kind="top_up")
    assert "recalculated first" in finance.read(action_url("payment.release", top_up))

    jobs.catch_up()

    assert Payment.objects.get(kind="top_up").state == "void"
    assert open_adjustments() == {"SWALLOWED": 80}
    overpaid, reinstated = (adjustment(each, "recovery") for each in ("OVERPAID", "REINSTATED"))
    assert "2 Recoveries to confirm" in finance.read("/")
    listed = records_in(finance.get("/payments/adjustments/?tab=confirm"))
    assert listed == [overpaid.pk, reinstated.pk]

    today = make.today()
    page = finance.do("adjustment.confirm_recovery", overpaid, amount="0", received_on=today)
    assert "Still to collect$150.00" in page
    finance.do("adjustment.confirm_recovery", reinstated, amount="100", received_on=today)
    assert open_adjustments() == {"SWALLOWED": 80, "REINSTATED": 100}
    assert "Recoveries to confirm" not in finance.read("/")

    reissue = adjustment("RETURNED", "reissue")
    assert "Same ID" in Desk("finance2").read(action_url("adjustment.approve", reissue))
    Desk("finance2").do("adjustment.approve", reissue)
    assert reissue.payouts.get().payee_id == reissue.payment.payee_id
    assert seals.said() == []
