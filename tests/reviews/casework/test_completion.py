from datetime import UTC, date, datetime

import pytest
import time_machine
from django.db import DatabaseError, connection

from tests.support import make, races, snapshot
from tests.support.desk import Desk, records_in, text
from tests.support.lifecycle import dues, fresh, notices
from workbench.authority.clock import add_months
from workbench.authority.models import OfficeGrant

pytestmark = pytest.mark.usefixtures("agency")

PROPOSALS = {
    "continued": {},
    "continued_with_changes": {"monthly_amount": "725.50"},
    "suspended": {"reason": "temporarily_absent"},
    "terminated": {"reason": "adoption"},
}
PAPER_NEEDS_APPROVAL = ("needs_approval = false", "needs_approval = true")


@pytest.mark.parametrize(
    ("kind", "outcome"),
    [("renewal", each) for each in PROPOSALS]
    + [("paper", each) for each in ("continued", "suspended", "terminated")],
)
def test_an_approved_outcome_has_its_effects_and_sends_the_notice_that_was_shown(kind, outcome):
    make.change_policy(PAPER_NEEDS_APPROVAL)
    agreement, on = make.agreement(paper_due=make.day(1), renewal_due=make.day(330)), make.day(-2)
    review = make.submitted(agreement, kind, outcome=outcome, completed_on=on, **PROPOSALS[outcome])
    form = Desk("supervisor").open("review.approve", review)

    assert form.send().status_code == 302

    review.refresh_from_db()
    after, changed = fresh(agreement), outcome == "continued_with_changes"
    renewal = add_months(on, 12) if kind == "renewal" else make.day(330)
    following = {"paper": add_months(on, 6), "renewal": renewal}
    assert dues(agreement) == ({} if outcome == "terminated" else following)
    assert after.status == ("active" if outcome.startswith("continued") else outcome)
    assert str(after.monthly_amount) == ("725.50" if changed else "600.00")
    assert (bool(review.terms), bool(review.interval)) == (changed, after.status != "active")
    assert outcome == "terminated" or after.open_reviews[kind].previous == review
    (notice,) = notices(agreement)
    assert notice.kind == outcome
    assert " ".join(notice.body.split()) in text(form.page)


def test_a_paper_review_that_finds_nothing_completes_at_once_with_the_notice_shown():
    agreement = make.agreement(paper_due=make.day(1))
    form = Desk("caseworker").open("review.submit", make.review(agreement, "paper"))

    form.send(outcome="continued", completed_on=make.today())

    assert dues(agreement) == {"renewal": make.day(10)}
    assert " ".join(notices(agreement)[0].body.split()) in text(form.page)


@pytest.mark.parametrize("outcome", ["continued", "continued_with_changes"])
def test_a_paper_review_never_amends_terms(outcome):
    agreement = make.agreement(paper_due=make.day(1))
    form = Desk("supervisor").open("review.submit", make.review(agreement, "paper"))
    answers = {"outcome": "continued", "completed_on": make.today()}

    assert form.send(**answers | {"outcome": outcome}, monthly_amount="900").status_code == 422
    assert form.send(**answers).status_code == 302
    assert agreement.terms.count() == 1


def test_nobody_approves_their_own_findings():
    review = make.submitted(by="supervisor")
    assert "someone else must approve them" in Desk("supervisor").read(review)
    assert Desk("supervisor").get(f"/do/review.approve/{review.pk}/").status_code == 403
    assert records_in(Desk("supervisor").get("/reviews/")) == []
    Desk("supervisor2").do("review.approve", review)


def test_findings_that_nobody_in_their_office_can_approve_are_passed_up_one_level():
    make.submitted(by="supervisor")
    alone, desk = make.submitted(make.agreement(office="BIRCH")), Desk("regional")
    regions_own = make.submitted(make.agreement(office="BIRCH"), by="regional")

    assert records_in(desk.get("/reviews/?tab=passed_up")) == [alone.pk]
    assert records_in(Desk("state.lead").get("/reviews/?tab=passed_up")) == [regions_own.pk]
    assert "Nobody else at Birch County can approve" in desk.read(alone)


def test_of_two_supervisors_approving_at_once_one_wins_and_the_other_sees_who():
    review = make.submitted()
    forms = [Desk(name).open("review.approve", review) for name in ("supervisor", "regional")]

    won, lost = sorted(races.at_once(*(f.send for f in forms)), key=lambda r: r.status_code)

    review.refresh_from_db()
    assert (won.status_code, lost.status_code) == (302, 409)
    assert f"Approved by {review.completed_by}" in text(lost)
    assert len(notices(review.agreement)) == 1


def test_approving_again_gives_the_first_result_only_if_all_of_it_is_the_same():
    review, desk = make.submitted(), Desk("supervisor")
    first, same, other = (desk.open("review.approve", review) for _ in range(3))
    url = first.send(note="Seen").url
    before = snapshot.business(journal=False)

    assert first.send(note="Seen").url == same.send(note="Seen").url == url
    assert first.send(note="Other").status_code == other.send(note="Other").status_code == 409
    assert snapshot.business(journal=False) == before


def test_an_approval_of_findings_that_were_since_replaced_is_not_a_replay():
    review, desk = make.submitted(), Desk("supervisor")
    old = desk.open("review.approve", review)
    desk.do("review.return", review, reason="Look again")
    make.submitted(review.agreement, outcome="continued_with_changes", monthly_amount="900")
    desk.do("review.approve", review)
    assert old.send().status_code == 409


def test_a_failure_at_the_last_write_of_a_completion_leaves_none_of_it():
    review = make.submitted(outcome="continued_with_changes", monthly_amount="700")
    form = Desk("supervisor").open("review.approve", review)
    before = snapshot.business()
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE deliveries_delivery ADD CONSTRAINT broken CHECK (false)")
        try:
            with pytest.raises(DatabaseError):
                form.send()
        finally:
            cursor.execute("ALTER TABLE deliveries_delivery DROP CONSTRAINT broken")

    assert snapshot.business() == before
    assert form.send().status_code == 302


def test_a_grant_revoked_while_its_form_is_open_is_refused_and_others_can_still_act():
    review = make.submitted()
    form = Desk("supervisor").open("review.approve", review)
    with make.past_the_guards():
        OfficeGrant.objects.filter(user__username="supervisor").delete()
    assert form.send().status_code == 404
    Desk("supervisor2").do("review.approve", review)


def test_an_address_changed_while_the_approval_is_open_is_shown_instead_of_sent_to():
    review = make.submitted()
    form = Desk("supervisor").open("review.approve", review)
    contact = {"channel": "email", "address": "moved@example.org", "consent": "on"}
    Desk("caseworker").do("recipient.change", review.agreement.caregiver, language="en", **contact)

    response = form.send()

    assert response.status_code == 409
    assert "moved@example.org" in text(response)
    assert notices(review.agreement) == []


def test_approve_and_next_walks_the_queue_without_skipping():
    reviews, desk = [make.submitted(each) for each in make.agreements(3)], Desk("supervisor")
    urls = [desk.open("review.approve", reviews[at]).send(onward="1").url for at in (1, 2, 0)]
    assert urls == [
        reviews[2].get_absolute_url(),
        reviews[0].get_absolute_url(),
        "/reviews/?tab=approval",
    ]


def test_late_on_the_due_date_a_review_is_not_overdue_and_tomorrow_is_refused():
    with time_machine.travel(datetime(2031, 6, 11, 1, tzinfo=UTC)):  # 21:00 on the 10th.
        review, desk = (
            make.review(make.agreement(renewal_due=date(2031, 6, 10))),
            Desk("caseworker"),
        )
        form = desk.open("review.submit", review)

        assert records_in(desk.get("/reviews/?tab=overdue")) == []
        assert form.send(outcome="continued", completed_on="2031-06-11").status_code == 422
        assert form.send(outcome="continued", completed_on="2031-06-10").status_code == 302
    with time_machine.travel(datetime(2031, 6, 11, 4, tzinfo=UTC)):
        assert records_in(Desk("caseworker").get("/reviews/?tab=overdue")) == [review.pk]


def test_findings_that_were_passed_up_lead_on_only_to_others_that_were():
    first, _has_an_approver, last = (
        make.submitted(make.agreement(office=office, renewal_due=make.day(days)))
        for days, office in enumerate(["BIRCH", "ALDER", "BIRCH"])
    )
    desk = Desk("regional")
    assert desk.get(first).context["following"] == last.pk

    urls = [desk.open("review.approve", each).send(onward="1").url for each in (first, last)]

    assert urls == [last.get_absolute_url(), "/reviews/?tab=approval"]


def test_the_only_findings_in_the_queue_offer_no_next_and_show_the_difference_in_money():
    review = make.submitted(outcome="continued_with_changes", monthly_amount="550")
    page, skip = Desk("supervisor").get(review), 'data-key="n"'
    assert "($50.00 less)" in text(page)
    assert skip not in page.text
    make.submitted()
    assert skip in Desk("supervisor").get(review).text
    assert skip not in Desk("caseworker").get(review).text


def test_the_queue_pages_through_equal_amounts_without_skipping_or_repeating():
    cheap, dear = make.agreement(monthly_amount="599.99"), make.agreement(monthly_amount="600.01")
    make.agreements(30, paper_due=make.day(1))
    desk = Desk("supervisor")

    first = desk.get("/reviews/?tab=open&sort=-amount")
    listed = records_in(first) + records_in(desk.get(f"/reviews/{first.context['next']}"))

    assert len(listed) == len(set(listed)) == 62
    assert (listed[0], listed[-1]) == (make.review(dear).pk, make.review(cheap).pk)
