"""Dates and findings that are probably not what anybody meant."""

from decimal import Decimal

import pytest

from reviews.casework.models import Findings
from tests.support import lifecycle, make, payments
from tests.support.desk import Desk, text
from tests.support.forms import filled_in, send_again
from tests.support.lifecycle import dues
from tests.support.sweep import local
from workbench.authority.clock import add_months

pytestmark = pytest.mark.usefixtures("agency")
RAISE = {"outcome": "continued_with_changes", "monthly_amount": "700"}
ENDING = {"outcome": "terminated", "reason": "ineligible"}


def submit(review, by="caseworker", **answers):
    findings = {"outcome": "continued", "completed_on": make.today(), **answers}
    return Desk(by).open("review.submit", review).send(**findings)


@pytest.mark.parametrize("answers", [{}, RAISE, ENDING])
@pytest.mark.parametrize("programme", ["guardianship", "relative-rate"])
def test_a_completion_date_in_last_year_is_refused(programme, answers):
    review = make.review(make.agreement(programme=programme))

    for day in (add_months(make.today(), -12), make.day(-181)):
        refused = submit(review, completed_on=day, **answers)
        assert (refused.status_code, "Check the year" in text(refused)) == (422, True)

    assert submit(review, completed_on=make.day(-180), **answers).status_code == 302


def test_findings_that_waited_a_year_are_approved_and_open_nothing_overdue(time_machine):
    review = make.submitted()
    time_machine.move_to(local(make.day(400)))
    Desk("supervisor").do("review.approve", review)
    assert dues(review.agreement) == {"paper": make.today(), "renewal": make.today()}


def test_an_activation_from_long_ago_opens_nothing_overdue():
    start = add_months(make.today(), -8)
    agreement = make.agreement(status="pending", start_date=start, renewal_due="")
    Desk("supervisor").do("agreement.activate", agreement, on=start)
    assert dues(agreement) == {"paper": make.today(), "renewal": add_months(start, 12)}


@pytest.mark.parametrize("answers", [RAISE, ENDING])
def test_a_date_that_went_stale_while_the_findings_waited_must_be_confirmed(time_machine, answers):
    time_machine.move_to(local("2031-06-01"))
    fresh, stale = make.submitted(**answers), make.submitted(**answers)
    time_machine.move_to(local("2031-06-15"))
    Desk("supervisor").do("review.approve", fresh)
    time_machine.move_to(local("2031-06-16"))

    form = Desk("supervisor").open("review.approve", stale)

    assert "apply this from Jun 1, 2031 That date is now 15 days ago." in text(form.page)
    assert form.send().status_code == 422
    assert form.send(date_checked="on").status_code == 302


def test_a_month_that_goes_out_while_the_approver_reads_must_be_confirmed():
    (agreement,) = payments.calculated()
    review = make.submitted(agreement, effective_on=payments.month(), **RAISE)
    form = Desk("supervisor").open("review.approve", review)
    payments.released()

    refused = form.send()

    assert refused.status_code == 422
    assert f"already gone out: {payments.month():%B %Y}." in text(refused)


def test_an_amendment_made_while_the_findings_waited_is_not_replaced_unseen():
    review, desk = make.submitted(**RAISE), Desk("supervisor")
    desk.do("agreement.amend", review.agreement, monthly_amount="650", on=make.day(-3))

    form = desk.open("review.approve", review)

    assert "changed to $650.00 while these findings waited" in text(form.page)
    assert form.send().status_code == 422


def test_findings_that_no_longer_fit_say_so_before_anyone_presses_approve():
    review, desk = make.submitted(completed_on=make.day(-3), **RAISE), Desk("supervisor")
    desk.do("agreement.amend", review.agreement, monthly_amount="650", on=make.today())

    page = desk.get(review)

    assert "so return them. New amount applies from: The date cannot be before" in text(page)
    assert "notice that will go out" not in text(page)
    assert "review.approve" not in page.text
    assert "no longer fit" in text(send_again(desk, page, reason=""))
    refused = desk.open("review.approve", review).send(date_checked="on")
    assert (refused.status_code, text(refused).count("no longer fit")) == (409, 1)
    send_again(desk, page, reason="Date it from today")
    assert make.review(review.agreement).stage == "returned"


def test_a_tick_for_one_date_does_not_confirm_another():
    review, desk = make.submitted(effective_on=make.day(-200), **RAISE), Desk("supervisor")
    page = desk.get(review)
    tick = page.context["offer"].form.fields["date_checked"].widget.attrs.get("value", "on")
    Desk("caseworker").do("review.withdraw", review)
    make.submitted(review.agreement, effective_on=make.day(-600), **RAISE)

    page = send_again(desk, page, date_checked=tick)

    assert (page.status_code, "date_checked" in filled_in(page)) == (409, False)
    assert send_again(desk, page).status_code == 422
    tick = page.context["offer"].form.fields["date_checked"].widget.attrs["value"]
    for _press in range(2):
        assert send_again(desk, page, date_checked=tick).status_code == 302


def test_a_returned_amount_follows_the_new_completion_date_unless_it_had_a_date_of_its_own():
    follows = make.submitted(completed_on=make.day(-9), **RAISE)
    own = make.submitted(effective_on=make.day(-9), **RAISE)
    for review, day in [(follows, None), (own, make.day(-9))]:
        Desk("supervisor").do("review.return", review, reason="Visit again")
        initial = Desk("caseworker").get(review).context["offer"].form.initial
        assert (initial["effective_on"], Decimal(initial["monthly_amount"])) == (day, 700)


def test_findings_that_nobody_else_could_approve_are_refused_but_can_be_saved():
    make.change_policy(
        (
            '"agreement.terminate" = { supervisor = "county"',
            '"agreement.terminate" = { supervisor = "state"',
        )
    )
    review = make.review()

    refused = submit(review, by="state.lead", **ENDING)

    assert refused.status_code == 422
    assert "Nobody else has the authority to approve" in text(refused)
    assert not Findings.objects.exists()
    assert submit(review, by="state.lead", draft="1", **ENDING).status_code == 302
    assert submit(review, **ENDING).status_code == 302


def test_the_only_supervisor_of_a_restricted_case_cannot_submit_for_nobody():
    review = make.review()
    make.restrict(review.agreement, to=["supervisor", "caseworker"])
    assert "another supervisor to be given access" in text(submit(review, by="supervisor"))
    assert submit(review).status_code == 302


def test_a_paper_review_that_completes_on_submission_says_so_each_time_that_it_is_sent():
    review, desk = make.review(make.agreement(paper_due=make.day(1)), "paper"), Desk("caseworker")
    form = desk.open("review.submit", review)
    for _press in range(2):
        page = desk.read(form.send(outcome="continued", completed_on=make.today()).url)
        assert f"{review} is complete. The notice is waiting to send." in page
        assert "waiting for approval" not in page.lower()
        assert "awaiting approval" not in page.lower()


def test_an_agreement_has_not_started_until_it_is_active_and_its_day_has_come():
    desk = Desk("supervisor")
    assert "Started" in desk.read(make.agreement())
    assert "Started" not in desk.read(lifecycle.in_status("pending"))
    ahead = make.agreement(status="pending", start_date=make.day(20), renewal_due="")
    assert "Proposed start" in desk.read(ahead)
