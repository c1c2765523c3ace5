from datetime import date

import pytest

from reviews.agreements.policy import Programme
from reviews.lifecycle import scheduling

BOTH = Programme(name={"en": "Both"}, paper_months=6, renewal_months=12)
RENEWAL_ONLY = Programme(name={"en": "Renewal only"}, renewal_months=12)
day = date.fromisoformat


@pytest.mark.parametrize(
    ("completed", "paper", "renewal"),
    [
        ("2027-01-15", "2027-07-15", "2028-01-15"),
        ("2026-08-31", "2027-02-28", "2027-08-31"),
        ("2027-08-31", "2028-02-29", "2028-08-31"),
        ("2028-02-29", "2028-08-29", "2029-02-28"),
        ("2026-12-31", "2027-06-30", "2027-12-31"),
    ],
)
def test_a_cycle_counts_from_the_completion_and_clamps_to_the_months_end(completed, paper, renewal):
    assert scheduling.cycle_from(day(completed), BOTH) == {
        "paper": day(paper),
        "renewal": day(renewal),
    }
    assert scheduling.cycle_from(day(completed), RENEWAL_ONLY) == {"renewal": day(renewal)}


@pytest.mark.parametrize(
    ("completed", "renewal", "paper"),
    [
        ("2027-01-15", "2027-03-01", None),
        ("2027-01-15", "2027-10-15", None),
        ("2027-01-15", "2027-10-16", "2027-07-15"),
        ("2027-05-31", "2028-02-29", None),
        ("2027-05-31", "2028-03-01", "2027-11-30"),
    ],
)
def test_a_paper_review_is_skipped_when_the_renewal_is_within_three_months_of_it(
    completed, renewal, paper
):
    opens = scheduling.paper_after(
        day(completed), BOTH, renewal_due=day(renewal), skipped_within_months=3
    )
    assert opens == ({"paper": day(paper)} if paper else {})
