"""A draft or findings outlive the review that they were written for."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviews.agreements.models import Review
from tests.support import make
from tests.support.desk import Desk, records_in, text

pytestmark = pytest.mark.usefixtures("agency")


def visit():
    return [SimpleUploadedFile("visit.txt", b"All is well.")]


def paper_draft():
    agreement = make.agreement(paper_due=make.day(5))
    return make.submitted(agreement, "paper", draft="1", note="Half way", files=visit())


def test_a_returned_review_keeps_its_answers_files_and_reason_when_it_is_rescheduled():
    review, desk = make.submitted(note="First try", files=visit()), Desk("supervisor")
    desk.do("review.return", review, reason="It is not signed")
    for days in (11, 12):
        desk.do("review.reschedule", make.review(review.agreement), due_on=make.day(days))
    moved = make.review(review.agreement)

    form = Desk("caseworker").open("review.submit", moved)

    assert "It is not signed" in text(form.page)
    assert "First try</textarea>" in form.page.text
    assert "visit.txt</a>" in form.page.text
    form.send(outcome="continued", completed_on=make.today(), keep_files="on")
    assert [file.name for file in make.review(review.agreement).files] == ["visit.txt"]
    desk.do("review.approve", moved)


def test_a_rescheduled_review_says_that_it_was_not_decided_and_leads_on():
    review, desk = make.review(), Desk("supervisor")
    desk.do("review.reschedule", review, due_on=make.day(11))
    page, moved = desk.get(review), make.review(review.agreement)
    assert "without a decision" in text(page)
    assert f'href="{moved.get_absolute_url()}">Go to the review that took its place' in page.text


def test_findings_await_approval_again_when_a_mistaken_ending_is_corrected():
    review, desk = make.submitted(note="All is well"), Desk("regional")
    ending = desk.open("agreement.terminate", review.agreement)
    assert "findings that are not approved yet. This step closes it" in text(ending.page)
    ending.send(reason="adoption", on=make.today())

    answers = {"status": "active", "on": make.today(), "note": "The wrong child"}
    desk.do("agreement.correct_status", review.agreement, **answers)

    reopened = make.review(review.agreement)
    assert records_in(desk.get("/reviews/?tab=approval")) == [reopened.pk]
    assert "All is well" in desk.do("review.approve", reopened)


def test_a_renewal_says_that_it_closes_a_paper_review_whose_draft_then_stays_readable():
    paper, desk = paper_draft(), Desk("caseworker")
    warning = "Caseworker has saved a draft of that review. Completing this review closes it"
    assert warning in desk.read(make.review(paper.agreement))
    renewal = make.submitted(paper.agreement)
    assert warning in Desk("supervisor").read(renewal)

    Desk("supervisor").do("review.approve", renewal)

    assert "Closed Has a draft" in desk.read(paper.agreement)
    page = desk.get(paper)
    assert "Half way" in text(page)
    (link,) = re.findall(r'href="([^"]+)">visit.txt', page.text)
    assert b"".join(desk.get(link)) == b"All is well."
    other = make.review()
    assert (
        desk.get(link.replace(f"/reviews/{paper.pk}/", f"/reviews/{other.pk}/")).status_code == 404
    )


def test_a_draft_saved_while_the_approver_reads_the_renewal_is_shown_to_them_first():
    renewal = make.submitted(make.agreement(paper_due=make.day(5)))
    form = Desk("supervisor").open("review.approve", renewal)
    make.submitted(renewal.agreement, "paper", draft="1", note="Half way")

    refused = form.send()

    assert (refused.status_code, "has saved a draft" in text(refused)) == (409, True)


def test_a_closed_draft_gives_its_answers_in_words():
    death = {"outcome": "terminated", "reason": "death", "whose_death": "estate"}
    review = make.submitted(draft="1", completed_on="2026-12-03", **death)
    Desk("supervisor").do("review.reschedule", review, due_on=make.day(11))
    shown = Desk("caseworker").get(review).context["draft_answers"]
    assert [answer for _question, answer in shown] == [
        "Dec 3, 2026",
        "Ended",
        "A death in the family",
        "The caregiver. Write to their estate, by letter.",
    ]


def test_a_closed_draft_from_the_first_release_opens():
    paper = paper_draft()
    older = paper.draft
    del older.answers["whose_death"]
    with make.past_the_guards():
        older.pk = None
        older.save()
        Review.objects.filter(pk=paper.pk).update(draft=older)
    Desk("supervisor").do("review.approve", make.submitted(paper.agreement))
    assert "Half way" in Desk("caseworker").read(paper)
