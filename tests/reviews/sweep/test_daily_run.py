import json
from datetime import timedelta

import pytest

from deliveries.ledger.models import Delivery
from reviews.lifecycle.store import StatusChange, change_status
from reviews.sweep import tasks
from reviews.sweep.models import EFFECTS, Handoff, Leg, Run
from reviews.sweep.policy import witness_for
from tests.support import cast, make, snapshot, sweep
from tests.support.desk import Desk, records_in
from tests.support.races import at_once, holding, in_background, wait_for_waiters
from tests.support.sweep import local
from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.proofs import Uncovered
from workbench.authority.refusals import NotPermitted
from workbench.authority.transaction import authority
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def ready(time_machine):
    """A candidate for each leg, which nothing holds back."""
    each = {"suspend": sweep.overdue()[0], "terminate": sweep.suspended()}
    make.live()
    sweep.warn()
    time_machine.move_to(local(make.day(10)))
    return each | {"handoff": sweep.on_per_diem()}


@pytest.fixture
def partner(settings):
    settings.WEBHOOKS = {"partner": {"url": "http://127.0.0.1/", "secret": "", "is_test": True}}


def changed(ready):
    return [leg for leg, each in ready.items() if sweep.status(each) == EFFECTS[leg]]


def test_by_default_it_only_observes(ready):
    run = sweep.daily()
    assert run.state == "observed"
    assert sweep.rows(run, "leg") == {each.pk: leg for leg, each in ready.items()}
    assert set(sweep.rows(run, "is_ready").values()) == {True}
    assert changed(ready) == []


@pytest.mark.parametrize("leg", Leg.values)
def test_a_switch_enforces_its_own_leg_as_the_system(ready, leg):
    sweep.switch_on(leg)
    run = sweep.daily()

    assert (run.state, changed(ready)) == ("completed", [leg])
    entry = Entry.objects.get(action__in=["agreement.suspend", "agreement.terminate"])
    assert (entry.actor, entry.facts["switch"]) == (None, f"sweep.enforce_{leg}")
    assert "from_office" not in entry.facts


@pytest.mark.parametrize("spent_on", Leg)
@pytest.mark.parametrize("switch", Leg)
def test_no_switch_can_be_spent_on_another_leg(switch, spent_on):
    agreement = make.agreement()
    sweep.switch_on(switch)

    def spend():
        with authority("sweep.observe", actor=SYSTEM) as current:
            proof = current.prove_by(witness_for(switch, current.access.policy), agreement)
            change_status([StatusChange(proof, agreement, *EFFECTS[spent_on], make.today())])

    if switch == spent_on:
        spend()
        assert sweep.status(agreement) == EFFECTS[switch]
    else:
        with pytest.raises(Uncovered):
            spend()


def test_a_person_cannot_use_a_witness():
    agreement = make.agreement()
    sweep.switch_on("suspend")
    with authority("sweep.execute", actor=Actor.of(cast.person("state.lead"))) as current:
        witness = witness_for(Leg.SUSPEND, current.access.policy)
        with pytest.raises(NotPermitted):
            current.prove_by(witness, agreement)


def test_it_never_includes_a_row_that_is_held_back():
    (unwarned,) = sweep.overdue()
    sweep.switch_on(*Leg)
    assert sweep.rows(sweep.daily(), "result") == {unwarned.pk: ""}
    assert sweep.status(unwarned)[0] == "active"


def test_a_switch_turned_off_during_a_run_stops_its_leg(ready):
    sweep.switch_on("suspend", "terminate")
    with holding(ready["suspend"].case):
        running = in_background(sweep.daily)
        wait_for_waiters(1)
        off = ("enforce_terminate = true", "enforce_terminate = false")
        in_background(lambda: make.change_policy(off))
        wait_for_waiters(2)

    assert sweep.rows(running.result(), "result")[ready["terminate"].pk] == "switched_off"
    assert changed(ready) == ["suspend"]


@pytest.mark.parametrize("eve", ["2031-03-08", "2031-11-01"])
def test_there_is_one_run_for_each_business_day_across_a_clock_change(time_machine, eve):
    time_machine.move_to(local(eve, 0, 10))
    first = make.today()
    while make.today() < first + timedelta(days=3):
        tasks.tick()
        time_machine.shift(timedelta(minutes=55))
    days = list(Run.objects.order_by("pk").values_list("as_of", flat=True))
    assert days == [first + timedelta(days=offset) for offset in range(3)]


def test_many_ticks_at_once_make_one_run():
    at_once(*[tasks.tick] * 4)
    assert Run.objects.get().state == "observed"


def test_it_can_be_switched_off():
    make.change_policy(("scheduled = true", "scheduled = false"))
    tasks.tick()
    assert not Run.objects.exists()


def test_it_writes_nothing_during_a_pause_and_runs_once_that_ends():
    sweep.on_per_diem()
    release = make.pause()
    before = snapshot.business()
    tasks.tick()
    assert snapshot.business() == before

    make.resume(release)
    assert sweep.daily().rows.count() == 1


def test_the_handoff_ledger_records_each_per_diem_once(time_machine):
    agreement = sweep.on_per_diem()
    first = sweep.daily()
    time_machine.move_to(local(make.day(1)))
    sweep.daily()

    assert [(h.agreement_id, h.run) for h in Handoff.objects.all()] == [(agreement.pk, first)]
    assert records_in(Desk("finance").get("/sweeps/handoffs/")) == [agreement.pk]
    assert "found that a per diem had started" in Desk("supervisor").read(agreement)


@pytest.mark.usefixtures("partner")
def test_a_finished_run_is_announced_once():
    sweep.overdue()
    run = sweep.daily()
    tasks.tick()

    data = json.loads(Delivery.objects.get(subject="sweep.finished").body)["data"]
    assert (data["run"], data["state"]) == (run.pk, "observed")
    assert data["legs"]["suspend"] == {"candidates": 1, "changed": 0}


@pytest.mark.usefixtures("partner")
def test_an_event_that_cannot_be_prepared_is_counted_and_the_run_stands(settings, caplog):
    settings.WEBHOOKS = {"no\0name": settings.WEBHOOKS["partner"]}
    run = sweep.daily()
    assert (run.state, run.announcement) == ("observed", "failed")
    assert "could not be prepared" in caplog.text
