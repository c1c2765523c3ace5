from collections import Counter

from deliveries.payer.models import Admission
from tests.support import payments
from tests.support.desk import Desk, records_in
from tests.support.payer import PayerServer, run
from workbench.config import providers
from workbench.demo import payer


def test_the_demo_pays_some_of_last_month_and_leaves_one_fenced(
    agency, monkeypatch, tmp_path, settings
):
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path))
    payments.calculated(10)
    payer.seed()
    with PayerServer() as server:
        for name, value in payer.variables(server.url).items():
            monkeypatch.setenv(name, value)
        settings.PAYER = providers.payer()
        run()
    assert Counter(Admission.objects.values_list("stage", flat=True)) == {"paid": 3, "binding": 1}
    assert len(records_in(Desk("finance").get("/commands/?tab=blocked"))) == 1
    assert payments.figures()["count"] == 6
