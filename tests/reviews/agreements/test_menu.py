import pytest

from reviews.agreements.actions import AgreementAction, ReviewAction, page_offers
from tests.support import make
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import HOST

pytestmark = pytest.mark.usefixtures("agency")


def codes(subject):
    return [offer.action.code for offer in page_offers(AccessContext.of(HOST), subject)]


def test_an_active_agreement_offers_what_applies_to_it_in_order():
    assert [code.removeprefix("agreement.") for code in codes(make.agreement())] == [
        *("amend", "assign", "suspend", "terminate", "expire", "change_caregiver"),
        *("transfer", "restrict", "correct_status", "correct_terms"),
    ]


def test_a_review_has_buttons_until_its_findings_are_submitted():
    assert codes(make.review()) == ["review.reschedule", "review.assign"]
    assert codes(make.submitted()) == []


@pytest.mark.parametrize(
    ("base", "subject"), [(AgreementAction, make.agreement), (ReviewAction, make.review)]
)
def test_declaring_an_action_puts_it_on_the_page(base, subject):
    record = subject()

    class Flag(base):
        code = "example.flag"

    try:
        assert codes(record)[-1] == "example.flag"
    finally:
        del ACTIONS["example.flag"]
