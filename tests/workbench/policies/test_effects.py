import pytest

from deliveries.kinds import KINDS
from tests.matrix.policies import proposal
from tests.support import make, sweep
from tests.support.desk import Desk
from workbench.authority.models import Gate

pytestmark = pytest.mark.usefixtures("agency")


def effect_of(old, new):
    return Desk("admin").read(proposal(old, new))


def test_the_candidates_that_a_proposal_counts_are_those_that_the_sweep_then_finds():
    sweep.overdue(1)
    make.agreements(2, renewal_due=make.day(-11))
    make.agreement(renewal_due=make.day(-10))
    version = proposal("grace_days = 30", "grace_days = 10")

    assert "To suspend 1 More 3 To end 0 0" in Desk("admin").read(version)
    Desk("admin").do("policy.publish", version, reason="Agreed")
    assert sweep.preview().rows.count() == 3
    assert "Candidates" not in Desk("supervisor").read(version)


@pytest.mark.parametrize(
    ("floors", "said"),
    [
        (
            'supervisor = "regional"',
            "(review.approve): Supervisor (county). People now: 4.",
        ),
        ('supervisor = "county", auditor = "state"', "Auditor (state). People now: 1."),
        ("", "Nobody will be able to use “Approve”"),
    ],
)
def test_it_says_who_gains_and_loses_an_action(floors, said):
    line = '"review.approve" = {{ {} }}'
    assert said in effect_of(line.format('supervisor = "county"'), line.format(floors))


def test_it_counts_what_uses_a_reason_that_would_vanish():
    sweep.suspended(status_reason="temporarily_absent")
    for _ in range(2):
        make.submitted(outcome="suspended", reason="temporarily_absent", note="Away")
    page = effect_of("temporarily_absent =", "away =")
    assert "only its code: 1. Submitted findings that must be returned: 2." in page


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "enforce_suspend = false",
            "enforce_suspend = true",
            "“To suspend” list with no person deciding",
        ),
        ("America/New_York", "Asia/Seoul", "the date in Asia/Seoul"),
        ("paper_months = 6", "paper_months = 4", "follow it. Agreements in force: 1."),
        ('"ko", "es"]', '"ko", "es", "fr"]', "no wording in French"),
        ('["en", "ko"', '["ko"', "English can no longer be chosen. Recipients who read it: 1."),
        ("You will get", "You go on getting", "You go on getting $1,250.00 a month"),
    ],
)
def test_it_says_what_else_would_change(old, new, said):
    make.agreement()
    assert said in effect_of(old, new)


def test_every_notice_is_previewed_in_each_language_with_nothing_left_unfilled():
    page = Desk("admin").get(f"{Gate.objects.get().policy.get_absolute_url()}notices/")
    kinds = sum(bool(kind.placeholders) for kind in KINDS.values())
    assert page.text.count("Dear Sample Caregiver") == page.text.count("예시 보호자 님께") == kinds
    assert "{" not in page.text.partition("<main")[2]
