import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviews.casework.models import Evidence, Findings
from tests.support import make
from tests.support.desk import Desk, records_in, text
from workbench.forms.fields import MEGABYTE

pytestmark = pytest.mark.usefixtures("agency")


def findings(**changes):
    return {"outcome": "continued", "completed_on": make.today(), **changes}


def file(name="visit.txt", content=b"All is well."):
    return SimpleUploadedFile(name, content)


def test_returned_findings_come_back_filled_in_and_keep_their_files():
    review, desk = make.submitted(note="First try", files=[file()]), Desk("caseworker")
    Desk("supervisor").do("review.return", review, reason="It is not signed")
    form = desk.open("review.submit", review)
    assert "It is not signed" in text(form.page)
    assert "First try</textarea>" in form.page.text

    form.send(**findings(keep_files="on", attachments=[file("signed.txt")]))

    review.refresh_from_db()
    assert [each.name for each in review.files] == ["visit.txt", "signed.txt"]
    assert review.submissions.count() == 2
    Desk("supervisor").do("review.approve", review)


def test_a_draft_keeps_unfinished_answers_and_files_and_decides_nothing():
    review, desk = make.review(make.agreement(paper_due=make.day(1)), "paper"), Desk("caseworker")
    half = {"outcome": "continued", "note": "Half way", "attachments": [file()]}

    assert "Half way" in desk.do("review.submit", review, draft="1", **half)

    assert not Findings.objects.exists()
    desk.do("review.submit", review, **findings(keep_files="on"))
    review.refresh_from_db()
    assert (review.state, review.draft) == ("completed", None)
    assert [each.name for each in review.files] == ["visit.txt"]


def test_a_form_that_saved_a_draft_is_not_taken_to_have_submitted_it():
    form = Desk("caseworker").open("review.submit", make.review())
    assert form.send(**findings(draft="1")).status_code == 302
    assert form.send(**findings()).status_code == 409


def test_withdrawn_findings_leave_the_queue_and_cannot_be_approved():
    review, approver = make.submitted(note="Too soon"), Desk("supervisor")
    approval = approver.open("review.approve", review)

    assert "Withdrawn findings" in Desk("caseworker").do("review.withdraw", review)

    assert records_in(approver.get("/reviews/")) == []
    assert approval.send().status_code == 409
    approver.do("review.approve", make.submitted(review.agreement))


def test_submitting_again_gives_the_first_result_only_for_the_same_person_and_findings():
    review, desk = make.review(), Desk("caseworker")
    first, same, other = (desk.open("review.submit", review) for _ in range(3))
    supervisors = Desk("supervisor").open("review.submit", review)
    first.send(**findings(attachments=[file()]))

    assert same.send(**findings(attachments=[file()])).status_code == 302
    assert other.send(**findings(attachments=[file(content=b"Other")])).status_code == 409
    assert supervisors.send(**findings(attachments=[file()])).status_code == 409
    assert Findings.objects.count() == 1


def test_evidence_is_taken_up_to_its_limits_and_downloads_as_it_was_given():
    form = Desk("caseworker").open("review.submit", make.review())
    most = b"<script>" + bytes(10 * MEGABYTE - 8)

    def send(content, others):
        files = [file("big.html", content), *(file() for _ in range(others))]
        return form.send(**findings(attachments=files))

    assert "larger than 10 MB" in text(send(most + b"!", 0))
    assert "at most 10 files" in text(send(b"!", 10))
    assert send(most, 9).status_code == 302
    download = Desk("auditor").get(Evidence.objects.earliest("pk"))
    assert download["Content-Disposition"].startswith("attachment")
    assert b"".join(download) == most


def test_files_kept_from_a_draft_count_towards_the_ten():
    review, desk = make.review(), Desk("caseworker")
    desk.do("review.submit", review, draft="1", attachments=[file() for _ in range(9)])
    form = desk.open("review.submit", review)
    assert form.send(**findings(keep_files="on", attachments=[file(), file()])).status_code == 422
    assert form.send(**findings(keep_files="on", attachments=[file()])).status_code == 302


@pytest.mark.parametrize(
    ("earlier", "filled_in"),
    [
        ("suspended", {"reason": "temporarily_absent"}),
        ("continued_with_changes", {"monthly_amount": "725.50"}),
    ],
)
def test_a_new_outcome_drops_the_hidden_answers_that_returned_findings_filled_in(
    earlier, filled_in
):
    review = make.submitted(outcome=earlier, **filled_in)
    Desk("supervisor").do("review.return", review, reason="Nothing has changed")
    form = Desk("caseworker").open("review.submit", review)

    assert form.send(**findings(monthly_amount="900", reason="adoption")).status_code == 422
    assert form.send(**findings(**filled_in)).status_code == 302

    last = Findings.objects.latest("pk")
    assert (last.outcome, last.reason, last.monthly_amount) == ("continued", "", None)
