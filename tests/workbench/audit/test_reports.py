import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from deliveries.codes import DeliveryState
from tests.support import audit, cast, lifecycle, make, sweep
from tests.support.desk import Desk, records_in
from workbench.demo.acting import act

pytestmark = pytest.mark.usefixtures("agency")


def table(slug, query="", by="auditor"):
    export = Desk(by).get(f"/audit/reports/{slug}/?{query}&part=figures&export=xlsx")
    return [tuple(row.values()) for row in audit.rows_in(export)]


def chart(slug):
    page = Desk("auditor").get(f"/audit/reports/{slug}/")
    return re.search(r'role="img" aria-label="[^:]*: ([^"]*)"', page.text)[1]


def test_overdue_reviews_are_counted_by_office_and_age():
    for office, late in [("ALDER", 0), ("ALDER", 1), ("ALDER", 30), ("ALDER", 31), ("CEDAR", 91)]:
        make.agreement(office=office, renewal_due=make.day(-late))
    alder, cedar = ("Alder County", 3, 1, 0, 31), ("Cedar County", 1, 1, 1, 91)
    assert table("overdue") == [alder, cedar]
    assert table("overdue", f"office={sweep.office('R-S').pk}") == [cedar]
    assert table("overdue", by="regional") == [alder]
    assert chart("overdue") == "Alder County, 3; Cedar County, 1"
    assert len(audit.rows_in(Desk("auditor").get("/audit/reports/overdue/?export=csv"))) == 4


def test_time_to_approval_runs_from_the_last_submission():
    lead = cast.person("state.lead")
    with time_machine.travel(timezone.now(), tick=False) as clock:
        quick, returned, slow = map(make.submitted, make.agreements(3))
        clock.shift(timedelta(hours=12))
        act(lead, "review.approve", quick)
        act(lead, "review.return", returned, reason="Say more.")
        clock.shift(timedelta(days=5))
        make.submitted(returned.agreement)
        clock.shift(timedelta(days=2))
        act(lead, "review.approve", returned)
        act(lead, "review.approve", slow)

        assert table("approvals") == [("Alder County", 3, 2.0, 7.5)]
        assert table("approvals", f"from={make.today()}") == [("Alder County", 2, 4.8, 7.5)]
        assert [bar[-1] for bar in chart("approvals").split("; ")] == list("11010")


def test_overrides_and_reinstatements_are_counted_once_each_by_person():
    audit.do("reinstate", lifecycle.ready_for("reinstate"), by="regional")
    audit.do("correct_terms", make.agreement())
    # This one carries the active days on, in an entry of their own.
    audit.do(
        "correct_status",
        audit.suspended(on=make.day(-9)),
        status="suspended",
        on=make.day(-2),
        reason="temporarily_absent",
    )
    sweep.preview(unwarned=False)
    sweep.preview(unwarned=True)
    assert table("overrides") == [("Regional", 1, 1, 2), ("State Lead", 2, 0, 2)]
    assert len(records_in(Desk("auditor").get("/audit/reports/overrides/"))) == 4


def test_unknown_deliveries_are_counted_by_what_was_found_since():
    make.live()
    make.notice()
    sweep.send_email()
    for _ in range(4):
        make.notice()
    arrived, lost, *_others = sweep.send_email(DeliveryState.UNKNOWN)
    Desk("regional").do("delivery.find", arrived, arrived="yes", evidence="They rang.")
    Desk("regional").do("delivery.find", lost, arrived="no", evidence="It bounced.")
    assert table("unknown") == [("Email", 2, 1, 1)]
    assert chart("unknown") == "Still unknown, 2; Arrived, 1; Did not arrive, 1"


@pytest.mark.parametrize("slug", ["overdue", "approvals", "overrides", "unknown"])
def test_an_empty_report_draws_nothing_and_still_exports(slug):
    assert 'role="img"' not in Desk("auditor").get(f"/audit/reports/{slug}/").text
    assert table(slug) == table(slug, by="release") == []
