import json
from datetime import date

import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from tests.support import make, snapshot, sweep
from tests.support.desk import Desk
from tests.support.processes import ROOT
from workbench.authority.actors import HOST
from workbench.imports.importer import Options
from workbench.imports.loading import import_file

pytestmark = pytest.mark.usefixtures("agency")


def test_the_command_lists_the_samples_candidates_during_a_pause(processes, time_machine):
    time_machine.move_to(sweep.local("2027-01-04"))
    options = Options(payable_from=date(2027, 1, 1))
    worker = {"username": "alder.worker", "name": "A", "role": "caseworker", "office": "ALDER"}
    make.import_rows("staff", [worker | {"email": "alder@example.org"}], options)
    import_file("agreements", ROOT / "samples/agreements.csv", options, actor=HOST)
    make.pause()
    before = snapshot.business()

    done = processes.run("sweep", "--as-of", "2027-01-04", "--json")

    assert json.loads(done.stdout) == {
        "suspend": ["A-1002"],
        "terminate": ["B-2001"],
        "handoff": ["A-1003"],
    }
    assert snapshot.business() == before


def test_the_command_names_a_date_that_is_not_one(processes):
    done = processes.run("sweep", "--as-of", "2027-02-30")
    assert done.returncode
    assert "'2027-02-30' is not a real date" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("token", "sent", "status"),
    [
        ("", "", 401),
        ("", "Bearer ", 401),
        ("s3cret", "", 401),
        ("s3cret", "Bearer sécret", 401),
        ("s3cret", "Bearer s3cret", 200),
    ],
)
def test_metrics_need_the_hosts_token_even_from_staff(settings, token, sent, status):
    settings.METRICS_TOKEN = token
    for client in (Client(), Desk("admin").client):
        assert client.get("/metrics", headers={"Authorization": sent}).status_code == status


def test_metrics_count_runs_rows_and_backlogs(settings):
    settings.METRICS_TOKEN = "s3cret"
    sweep.overdue(2)
    sweep.on_per_diem()
    sweep.execute(sweep.preview(unwarned=False), handoff=1)
    daily = sweep.daily()

    page = Client().get("/metrics", headers={"Authorization": "Bearer s3cret"})

    values = {
        (sample.name.removeprefix("workbench_sweep_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(page.text)
        for sample in family.samples
    }
    assert values["runs_total", "completed", "manual"] == 1
    assert values["runs_total", "observed", "scheduled"] == 1
    assert (values["rows_total", "handoff"], values["rows_total", "suspend"]) == (1, 0)
    assert (values["backlog", "handoff"], values["backlog", "suspend"]) == (0, 2)
    ended = values["last_success_timestamp_seconds", "scheduled"]
    assert ended == pytest.approx(daily.ended_at.timestamp(), abs=1)
    assert values["lease_skips_total",] == values["staging_failures_total",] == 0
