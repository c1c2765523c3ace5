import pytest

from reviews.agreements.notices.kinds import find_obstacles
from tests.support import lifecycle, make
from tests.support.desk import Desk, text
from tests.support.lifecycle import dues, fresh, notices
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.clock import add_months

pytestmark = pytest.mark.usefixtures("agency")


def on_day(rows, offset):
    return rows.filter(starts_on__lte=make.day(offset)).latest("pk")


def correct(what, agreement, offset, **answers):
    code = f"agreement.correct_{what}"
    return Desk("regional").do(code, agreement, on=make.day(offset), note="A slip", **answers)


def test_undoing_a_termination_reopens_its_reviews_and_cancels_its_notice():
    agreement = make.agreement(paper_due=make.day(4))
    Desk("supervisor").do(
        "agreement.terminate", agreement, reason="death", whose_death="child", on=make.day(-3)
    )

    page = correct("status", agreement, -3, status="active", reason="death")

    assert "Ended A death in the family Replaced" in page
    assert (fresh(agreement).status, fresh(agreement).status_reason) == ("active", "")
    assert dues(agreement) == {"paper": make.day(4), "renewal": make.day(10)}
    wrong, right = notices(agreement)
    assert (wrong.state, wrong.obstacle) == ("cancelled", "corrected")
    assert ": Active." in right.body
    assert find_obstacles([wrong, right], AccessContext.of(HOST)) == {wrong.pk: "corrected"}


def test_undoing_a_reviews_termination_opens_that_review_again():
    agreement = make.agreement()
    make.notice(agreement, outcome="terminated", reason="adoption")
    correct("status", agreement, 0, status="active")
    assert dues(agreement) == {"renewal": make.day(10)}


def test_undoing_an_activation_closes_its_reviews():
    agreement, desk = lifecycle.in_status("pending"), Desk("supervisor")
    desk.do("agreement.activate", agreement, on=make.day(-5))

    correct("status", agreement, -5, status="pending")

    assert dues(agreement) == {}
    desk.do("agreement.activate", agreement, on=make.day(0))
    assert dues(agreement)["renewal"] == add_months(make.today(), 12)


def test_no_correction_makes_an_agreement_active_before_its_start():
    agreement = make.agreement(
        status="declined", renewal_due="", status_since=make.day(-5), start_date=make.day(-2)
    )
    form = Desk("regional").open("agreement.correct_status", agreement)
    assert form.send(status="active", on=make.day(-3), note="A slip").status_code == 422
    assert form.send(status="active", on=make.day(-2), note="A slip").status_code == 302


@pytest.mark.parametrize("right", [-12, -4])
def test_a_status_moved_to_another_date_leaves_the_days_before_as_they_were(right):
    agreement = make.agreement()
    Desk("supervisor").do(
        "agreement.terminate", agreement, reason="death", whose_death="child", on=make.day(-8)
    )

    correct(
        "status",
        agreement,
        right,
        status="terminated",
        reason="death",
        whose_death="child",
    )

    statuses = [on_day(agreement.intervals, day).status for day in (right - 1, right, 0)]
    assert statuses == ["active", "terminated", "terminated"]
    assert dues(agreement) == {}


@pytest.mark.parametrize("right", [-12, -8, -4])
def test_corrected_terms_take_the_place_of_the_wrong_ones(right):
    agreement = make.agreement()
    Desk("supervisor").do("agreement.amend", agreement, monthly_amount="2000", on=make.day(-8))

    correct("terms", agreement, right, monthly_amount="700")

    amounts = [on_day(agreement.terms, day).monthly_amount for day in (right - 1, right, 0)]
    assert amounts == [600, 700, 700]
    assert fresh(agreement).monthly_amount == 700


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"note": ""}, "Say what was wrong"),
        ({"monthly_amount": "600"}, "You have not changed anything"),
        ({"on": "today"}, "the agreement's first entry"),
    ],
)
def test_a_correction_that_makes_no_sense_says_why(changes, why):
    agreement = make.agreement()
    form = Desk("regional").open("agreement.correct_terms", agreement)
    answers = lifecycle.answers_to("agreement.correct_terms")
    changes = {name: make.today() if name == "on" else value for name, value in changes.items()}

    assert why in text(form.send(**answers | changes))
    assert form.send(**answers).status_code == 302


def test_a_reinstatement_moved_later_leaves_the_days_between_suspended():
    agreement = lifecycle.in_status("suspended", "temporarily_absent")
    Desk("regional").do("agreement.reinstate", agreement, on=make.day(-5))

    correct("status", agreement, -2, status="active")

    statuses = [on_day(agreement.intervals, day).status for day in (-6, -5, -3, -2)]
    assert statuses == ["active", "suspended", "suspended", "active"]


def test_a_second_correction_gives_back_what_the_first_overrode():
    agreement, desk = make.agreement(), Desk("supervisor")
    desk.do("agreement.amend", agreement, monthly_amount="700", on=make.day(-10))
    desk.do("agreement.amend", agreement, monthly_amount="800", on=make.day(-8))

    correct("terms", agreement, -12, monthly_amount="850")
    correct("terms", agreement, -4, monthly_amount="850")

    amounts = [on_day(agreement.terms, day).monthly_amount for day in (-11, -10, -5, -4)]
    assert amounts == [600, 700, 700, 850]


def test_a_suspension_whose_review_is_done_can_still_be_lifted_once_its_date_is_corrected():
    agreement = lifecycle.reviewed()
    correct("status", agreement, -3, status="suspended", reason="review_overdue")
    Desk("supervisor").do("agreement.reinstate_after_review", agreement, on=make.day(-3))


def test_undoing_a_termination_does_not_excuse_the_overdue_review():
    agreement = lifecycle.suspended_as_overdue()
    Desk("supervisor").do(
        "agreement.terminate", agreement, reason="death", whose_death="child", on=make.day(-2)
    )
    correct("status", agreement, -5, status="suspended", reason="review_overdue")
    assert not fresh(agreement).is_reviewed


def test_an_agreement_that_has_been_active_cannot_become_an_application_again():
    agreement = lifecycle.in_status("suspended", "temporarily_absent")
    form = Desk("regional").open("agreement.correct_status", agreement)
    answers = {"status": "pending", "note": "A slip"}

    assert "was already active before" in text(form.send(on=make.day(-5), **answers))
    assert form.send(on=agreement.start_date, **answers).status_code == 302
