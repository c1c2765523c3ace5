"""Finding the agreement and month that an older command was for."""

import pytest

from deliveries.legacy_commands.models import OlderCommand
from deliveries.payer.models import Block
from tests.support import make, older, payments
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.older import EVIDENCE
from tests.support.payments import month
from workbench.tables import BadFile

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def agreement():
    return payments.calculated(reference="A-1001")[0]


def blocked():
    return list(Block.objects.values_list("case__reference", "month"))


def link(command, to, offset=-1):
    answers = {"agreement": str(to), "month": f"{month(offset):%Y-%m}", **EVIDENCE}
    return Desk("finance").open("older.link", command).send(**answers)


def test_a_reference_blocks_its_month_however_it_is_written(agreement):
    last = month()
    spellings = ["%Y-%m", "%Y%m", "%Y/%m", "%m-%Y", "%Y-%m-01", "%b %Y", "%B-%Y"]
    lines = [{"reference": f"A-1001/{last:{spelling}}"} for spelling in spellings]
    lines += [
        {"reference": f"a\u20111001\u200b / {last:%Y-%m} "},
        {"reference": f"A-1001/{last:%B}", "month": f"{last:%Y-%m}"},
        {"reference": "A-1001", "month": f"{last:%Y-%m}"},
        {"reference": "run 7", "month": f"{last:%Y-%m}", "agreement": "a-1001"},
    ]
    for line in lines:
        older.imported(agreement, **line)

    assert blocked() == [("A-1001", last)] * len(lines)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("A-1001/2026-11", "field month: The reference names another month"),
        ("A-1001/November", "field month: The reference names another month"),
        ("B-9/2025-12", "field month: The reference names another month"),
        ("A-1001/12", "field reference: It matches no agreement, but a part of it does"),
        ("A-1001-2026-12", "a part of it does"),
        ("PAY:A-1001/2026-12", "a part of it does"),
        ("A-1001/2026-12/adjustment-3", "a part of it does"),
    ],
)
def test_a_line_that_might_miss_its_agreement_is_refused_until_it_names_it(
    agreement, reference, message
):
    with pytest.raises(BadFile, match=message):
        older.imported(agreement, reference=reference, month="2026-12")
    assert not OlderCommand.objects.exists()

    command = older.imported(agreement, reference=reference, month="2026-12", agreement="A-1001")
    assert command.case == agreement.case


def test_an_agreement_whose_own_reference_ends_like_a_month_is_matched_whole(agreement):
    payments.calculated(reference="A-1001/MAY")
    older.imported(agreement, reference="A-1001/May", month=f"{month():%Y-%m}")
    assert blocked() == [("A-1001/MAY", month())]


def test_an_agreement_that_arrives_later_is_blocked_too():
    older.imported("-", reference=f"late\u20131/{month():%B}", month=f"{month():%Y-%m}")
    payments.calculated(reference="LATE-1")
    assert blocked() == [("LATE-1", month())]


def test_finance_links_an_unmatched_command_and_can_correct_the_link(agreement):
    (other,) = payments.calculated()
    command = older.imported("OLD-77", key="k-1", receipt=older.receipt())
    assert "No agreement that you can see" in text(link(command, "NONE-1"))

    assert link(command, other, -2).status_code == 302
    assert blocked() == [(str(other), month(-2))]
    assert older.imported("OLD-77", key="k-1", receipt=older.receipt()) == command
    assert link(command, "a-1001").status_code == 302
    assert blocked() == [("A-1001", month())]
    assert "A-1001" not in Desk("release").do("older.success", command, **EVIDENCE)

    assert payments.payment(agreement).state == "disbursed"
    assert not token_in(Desk("finance").get(action_url("older.link", command)))


def test_a_linked_command_is_one_of_its_months_commands(agreement):
    rows = [older.imported(each, receipt=older.receipt(id=each)) for each in ("OLD-77", "A-1001")]
    link(rows[0], agreement)

    report = Desk("release").do("older.success_many", rows=rows, **EVIDENCE)

    assert report.count("Its month has two receipts") == 2


def test_a_restricted_case_cannot_be_linked_to_or_found_out(agreement):
    make.restrict(agreement, to=["supervisor"])
    assert "No agreement that you can see" in text(link(older.imported("OLD-77"), agreement))
    assert blocked() == []
