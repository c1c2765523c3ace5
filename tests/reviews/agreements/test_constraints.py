"""The shapes that the schema holds, probed with raw inserts. A NULL must not slip through."""

from itertools import product

import pytest
from django.db import IntegrityError, connection, transaction

from reviews.codes import ReviewOutcome
from tests.support import make

pytestmark = pytest.mark.usefixtures("agency")


def is_taken(table, row):
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            columns, places = ", ".join(row), ", ".join(["%s"] * len(row))
            cursor.execute(f"INSERT INTO {table} ({columns}) VALUES ({places})", [*row.values()])
            transaction.set_rollback(True)
    except IntegrityError:
        return False
    return True


@pytest.fixture
def completed():
    review = make.submitted()
    return review.agreement, {
        "agreement_id": review.agreement_id,
        "kind": "renewal",
        "due_on": review.due_on,
        "state": "completed",
        "revision": 1,
        "stage": "submitted",
        "stage_at": review.stage_at,
        "findings_id": review.findings_id,
        "verdict": "",
        "outcome": "continued",
        "completed_on": review.due_on,
        "completed_by_id": review.findings.submitted_by_id,
    }


def test_each_outcome_has_exactly_its_links(completed):
    agreement, row = completed
    terms, interval = agreement.terms.get().pk, agreement.intervals.get().pk
    names = ("kind", "outcome", "terms_id", "interval_id")
    shapes = product(
        ["paper", "renewal", "other", None],
        [*ReviewOutcome.values, "other", "", None],
        [terms, None],
        [interval, None],
    )
    with make.past_the_guards():
        taken = {
            s for s in shapes if is_taken("reviews_review", row | dict(zip(names, s, strict=True)))
        }

    assert taken == {
        ("renewal", "continued_with_changes", terms, None),
        *product(["paper", "renewal"], ["continued"], [None], [None]),
        *product(["paper", "renewal"], ["suspended", "terminated"], [None], [interval]),
    }


def test_a_completed_slot_has_its_date_actor_and_findings_and_no_other_slot_has(completed):
    _agreement, row = completed
    blank = {"outcome": "", "completed_on": None, "completed_by_id": None}
    open_paper = row | blank | {"state": "open", "kind": "paper"}
    superseded = open_paper | {"state": "superseded", "superseded_on": row["due_on"]}
    wrong = [
        *(row | {name: None} for name in row),
        *(good | {name: row[name]} for good in (open_paper, superseded) for name in blank),
        open_paper | {"kind": "renewal"},  # One is open already.
        superseded | {"superseded_on": None},
    ]
    with make.past_the_guards():
        assert all(is_taken("reviews_review", good) for good in (row, open_paper, superseded))
        assert [each for each in wrong if is_taken("reviews_review", each)] == []


def test_findings_propose_exactly_what_their_outcome_needs():
    review, day = make.submitted(), make.today()
    row = {
        "review_id": review.pk,
        "submitted_by_id": review.findings.submitted_by_id,
        "submitted_at": review.stage_at,
        "completed_on": day,
        "note": "",
        "evidence_reference": "",
    }
    names = ("outcome", "monthly_amount", "effective_on", "reason")
    shapes = product([*ReviewOutcome.values, "", None], [5, None], [day, None], ["why", "", None])
    with make.past_the_guards():
        taken = {
            s
            for s in shapes
            if is_taken("reviews_findings", row | dict(zip(names, s, strict=True)))
        }

    assert taken == {
        ("continued", None, None, ""),
        ("continued_with_changes", 5, day, ""),
        ("suspended", None, None, "why"),
        ("terminated", None, None, "why"),
    }
