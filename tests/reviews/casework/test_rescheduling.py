from datetime import timedelta

import pytest

from tests.support import make, snapshot
from tests.support.desk import Desk, text
from tests.support.lifecycle import dues
from workbench.authority.clock import add_months

pytestmark = pytest.mark.usefixtures("agency")


@pytest.mark.parametrize(("offset", "is_inside"), [(-1, False), (0, True), (40, True), (41, False)])
def test_a_county_reschedules_inside_the_window_and_the_region_outside_it(offset, is_inside):
    review, day = make.review(), make.day(offset)

    response = Desk("supervisor").open("review.reschedule", review).send(due_on=day, note="Away")

    if not is_inside:
        assert response.status_code == 403
        assert "that range. This needs the supervisor role at this region's" in text(response)
        assert "Away</textarea>" in response.text
        Desk("regional").do("review.reschedule", review, due_on=day)
    assert dues(review.agreement) == {"renewal": day}
    assert make.review(review.agreement).previous == review


@pytest.mark.parametrize(("kind", "months"), [("paper", 6), ("renewal", 12)])
def test_the_window_counts_from_the_last_completion_however_often_it_is_used(kind, months):
    agreement, desk = make.agreement(), Desk("supervisor")
    make.notice(agreement, completed_on=make.day(-20))
    end = add_months(make.day(-20), months) + timedelta(days=30)

    desk.do("review.reschedule", make.review(agreement, kind), due_on=end)

    form = desk.open("review.reschedule", make.review(agreement, kind))
    assert form.send(due_on=end + timedelta(days=1)).status_code == 403


def test_a_reschedule_that_changes_nothing_succeeds_without_the_window():
    late, desk = make.review(make.agreement(renewal_due=make.day(-90))), Desk("supervisor")
    form = desk.open("review.reschedule", late)
    before = snapshot.business()
    assert form.send(due_on=late.due_on).status_code == 302
    assert snapshot.business() == before

    Desk("regional").do("review.reschedule", late, due_on=make.day(5))
    before = snapshot.business()
    assert form.send(due_on=make.day(500)).status_code == 302
    assert snapshot.business() == before


def test_a_draft_follows_its_review_to_the_new_date():
    review = make.review()
    Desk("caseworker").do("review.submit", review, draft="1", note="Half way")
    assert "Half way" in Desk("supervisor").do("review.reschedule", review, due_on=make.day(11))
