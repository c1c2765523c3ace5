import pytest

from tests.support import cutover, holds, make
from tests.support.answers import DONE, answer
from tests.support.desk import Desk, text
from tests.support.holds import said

pytestmark = pytest.mark.usefixtures("agency")


def notice(*programs, first=-7, last=7):
    return {
        "retires": [program.client.pk for program in programs],
        "published_on": make.day(first),
        "notice_ends_on": make.day(last),
    }


def test_a_retired_client_starts_nothing_new_and_keeps_replays_evidence_and_settlement():
    creator, binder, newer = holds.creator(), holds.binder(), holds.creator("newer")
    bound, unbound = creator.create(key="first").json()["id"], creator.hold(reference="R-2")
    binder.bind(bound, key="bind")
    release = cutover.approved(**notice(creator, binder))
    assert said(creator.create(reference="R-3")) == (201, "live")

    Desk("release").do("cutover.start", release)
    assert said(creator.create(reference="R-4")) == (503, "paused")
    cutover.pass_checks(release)
    make.resume(release)

    assert said(creator.create(reference="R-4")) == (403, "retired")
    assert said(binder.bind(unbound)) == (403, "retired")
    assert said(creator.create(key="first")) == (201, "live")
    assert said(binder.bind(bound, key="bind")) == (200, "bound")
    assert said(binder.evidence(bound)) == (200, "bound")
    assert said(binder.settle(unbound)) == (200, "noncommit")
    assert said(creator.release(unbound)) == (200, "released")
    assert said(newer.create(reference="R-4")) == (201, "live")
    assert "Client retired" in Desk("admin").read(creator.client)


def test_a_rollback_retires_nobody():
    creator = holds.creator()
    Desk("release").do("cutover.roll_back", cutover.ready(**notice(creator)), reason="It fails")
    assert said(creator.create()) == (201, "live")


@pytest.mark.parametrize(
    ("first", "last", "why"),
    [(-7, 8, "at most 14 days"), (1, 9, "contain the cutover"), (-9, -1, "contain the cutover")],
)
def test_the_notice_runs_at_most_fourteen_days_and_contains_the_cutover(first, last, why):
    creator = holds.creator()
    form = Desk("release").open("cutover.plan")
    assert why in text(form.send(**cutover.terms(**notice(creator, first=first, last=last))))
    assert "both dates" in text(form.send(**cutover.terms(retires=[creator.client.pk])))
    assert answer(form.send(**cutover.terms(**notice(creator)))) == DONE


def test_the_page_shows_each_last_call_but_only_to_those_who_see_clients():
    busy, idle = holds.creator("busy-partner"), holds.creator("idle-partner")
    busy.create()
    release = cutover.drafted(**notice(busy, idle))
    page = Desk("release").read(release)
    assert "idle-partner Last call: Never" in page
    assert "busy-partner Last call:" in page
    assert "busy-partner Last call: Never" not in page
    assert "-partner" not in Desk("supervisor").read(release)
