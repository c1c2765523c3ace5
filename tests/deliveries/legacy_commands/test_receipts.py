"""What a receipt proves, and how two people settle one that proves nothing."""

import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from deliveries.legacy_commands.models import OlderCommand
from deliveries.legacy_commands.receipts import LegacyReceipt
from reviews.payments import jobs
from reviews.payments.models import Payment
from tests.support import make, older, payments
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.older import EVIDENCE

PROOFS = [
    {"status": "paid"},
    {"Status": " PAID "},
    {"paid": True},
    {"status": "ok", "state": "disbursed", "message": "Success"},
    {"status": "paid", "error": None, "errors": [], "refunded": False, "failure_count": 0},
    {"status": "paid", "payee": "Test Void", "fee": {"amount": "0.10"}},
    {"state": "bound", "notes": "Ann Lee", "expires_at": "2026-04-01T00:00:00Z"},
    {"outcome": "committed", "evidence": {"state": "bound"}},
]
NO_PROOFS = [
    {},
    *({"status": word} for word in ("returned", "unpaid", "FAILURE", "ok", "not paid", "sent")),
    {"state": "live"},
    {"error": "insufficient funds"},
    {"previous": {"status": "paid"}},
    {"status": "paid", "state": "with the bank"},
    {"status": "paid", "error": "account closed"},
    {"status": "paid", "error": {"code": 7}},
    {"status": "paid", "errors": [{"text": "account closed"}]},
    {"status": "paid", "errorCode": "R03"},
    {"status": "paid", "transfer": {"status": "failed"}},
    {"status": "paid", "transfers": [{"bankStatus": "R01"}]},
    {"status": "paid", "transfer": {"status": {"code": "R01"}}},
    {"status": "paid", "bank": {"ok": False}},
    {"status": "paid", "success": "false"},
    {"status": "paid", "returned": True},
    {"status": "paid", "reversed_at": "2026-04-02"},
    {"status": "paid", "notes": "Returned by the bank"},
    {"status": "paid", "message": "The money came back"},
    {"status": "paid", "dry_run": True},
    {"status": "paid", "amount": "-600.00"},
    {"status": "paid", "amount": 0},
    {"status": "paid", "amount_paid": "300.00"},
]


def body(facts):
    return {"amount": "600.00", **facts}


@pytest.mark.parametrize("facts", PROOFS + NO_PROOFS, ids=json.dumps)
def test_a_receipt_proves_payment_only_if_it_says_so_and_nothing_in_it_disagrees(facts):
    receipt = LegacyReceipt(json.dumps(body(facts)), 200)
    assert receipt.shows_payment(["paid", "disbursed"]) == (facts in PROOFS)


@pytest.mark.parametrize("status", [202, 302, 409, 500])
def test_a_request_that_was_not_carried_out_proves_nothing(status):
    assert not LegacyReceipt('{"status": "paid"}', status).shows_payment(["paid"])


NAMES = st.sampled_from(["id", "batch", "transfer", "bank", "data", "items", "fee", "createdAt"])
HARMLESS = st.recursive(
    st.none() | st.booleans() | st.integers(0, 999) | st.sampled_from(["ACH", "old-7", "2026-04"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
EXTRAS = st.dictionaries(NAMES, HARMLESS, max_size=4)
CLAIMS = st.sampled_from(
    [{"status": "paid"}, {"State": "BOUND"}, {"outcome": "committed"}, {"paid": True}]
)
DENIALS = st.sampled_from(
    [
        *({"status": word} for word in ("failed", "RETURNED", "Unpaid", "pending", "R01")),
        *({name: "account closed"} for name in ("error", "errorMessage", "FAILURE_REASON")),
        *({"state": {"code": 7}}, {"success": False}, {"reversed": True}, {"note": "Refunded"}),
    ]
)


def proves(facts):
    return LegacyReceipt(json.dumps(facts), 200).shows_payment(["paid"])


@given(EXTRAS, CLAIMS, NAMES)
def test_only_a_claim_at_the_top_of_a_receipt_proves_payment(extras, claim, name):
    assert proves(extras | claim)
    assert not proves(extras)
    assert not proves(extras | {name: claim})


@given(EXTRAS, CLAIMS, DENIALS, st.lists(st.tuples(NAMES, EXTRAS, st.booleans()), max_size=4))
def test_a_denial_at_any_depth_undoes_any_claim(extras, claim, denial, levels):
    for name, beside, in_a_list in levels:
        denial = beside | {name: [denial] if in_a_list else denial}
    assume(claim.keys().isdisjoint(denial))

    assert not proves(extras | claim | denial)
    assert not proves({**denial, **claim})


@pytest.fixture
def agreement(agency):
    return payments.calculated()[0]


def imported(agreement, **facts):
    return older.imported(agreement, receipt={"status": 200, "body": body(facts)})


def settle(command, meaning, by="release", amount="600"):
    Desk("finance").do("older.read_receipt", command, meaning=meaning, amount=amount, **EVIDENCE)
    assert payments.figures()["count"] == 0
    Desk(by).do("older.agree", command)
    jobs.catch_up()


@pytest.mark.parametrize(
    "facts",
    [{"status": "returned"}, {"error": "No funds"}, {"status": "paid", "ach": {"state": "failed"}}],
)
def test_a_failed_payment_is_not_counted_and_its_family_can_be_paid(agreement, facts):
    command, release = imported(agreement, **facts), Desk("release")
    assert "no receipt that shows" in release.do("older.success_many", rows=[command], **EVIDENCE)
    pasted = json.dumps(body({"status": "paid"}))
    refused = release.open("older.success", command).send(receipt=pasted, **EVIDENCE)
    assert "does not prove a payment" in text(refused)

    settle(command, "not_paid")

    assert OlderCommand.objects.get().finding == "not_done"
    assert payments.released().total == 600


def test_a_plain_failure_can_be_proven_not_done_on_the_other_ends_word(agreement):
    older.not_done(imported(agreement, error="No funds"))
    assert payments.figures()["count"] == 1


@pytest.mark.parametrize(
    ("status", "facts"), [(202, {"status": "paid"}), (409, {"error": "It was already paid."})]
)
def test_a_refusal_that_speaks_of_payment_is_read_before_any_new_one(agreement, status, facts):
    command = older.imported(agreement, receipt={"status": status, "body": facts})

    assert "has to read the receipt" in Desk("release").read(action_url("older.not_done", command))
    assert "A finance officer reads it" in Desk("release").read(command)
    settle(command, "paid")
    assert payments.payment(agreement).state == "disbursed"


def test_an_unclear_receipt_is_settled_by_someone_who_may_read_it_and_a_second_person(agreement):
    command, release = imported(agreement, status="remitted"), Desk("release")
    assert "has to read the receipt" in release.read(action_url("older.not_done", command))
    assert release.get(action_url("older.read_receipt", command)).status_code == 403
    form = Desk("finance").open("older.read_receipt", command)
    assert "remitted" in text(form.page)
    assert "Give the amount" in text(form.send(meaning="paid", **EVIDENCE))

    assert form.send(meaning="paid", amount="550", **EVIDENCE).status_code == 302
    assert payments.payment(agreement).state == "due"
    assert Desk("finance").get(action_url("older.agree", command)).status_code == 403
    second = release.open("older.agree", command)
    assert "The payment was made: $550.00" in text(second.page)
    assert "remitted" not in second.page.text
    assert second.send().status_code == 302

    paid = payments.payment(agreement)
    assert (paid.state, paid.amount) == ("disbursed", 550)
    assert not token_in(Desk("finance").get(action_url("older.read_receipt", command)))


def test_nobody_agrees_with_a_reading_that_they_did_not_see(agreement):
    command = older.read(imported(agreement, status="remitted"), "paid")
    form = Desk("release").open("older.agree", command)
    Desk("finance2").do("older.read_receipt", command, meaning="not_paid", **EVIDENCE)

    assert form.send().status_code == 409
    assert OlderCommand.objects.get().finding == "read"


def test_a_receipt_that_proves_payment_cannot_be_read_as_unpaid(agreement):
    form = Desk("finance").open("older.read_receipt", imported(agreement, status="paid"))
    assert "shows that the payment was made" in text(form.send(meaning="not_paid", **EVIDENCE))


def test_a_receipt_that_came_later_can_be_pasted_in_and_read(agreement):
    command = older.imported(agreement)
    answers = {"receipt": "Transfer 12 went out", "meaning": "paid", "amount": "600"}
    Desk("finance").do("older.read_receipt", command, **answers, **EVIDENCE)

    assert "Transfer 12 went out" in text(Desk("finance2").open("older.agree", command).page)
    Desk("finance2").do("older.agree", command)
    assert payments.payment(agreement).state == "disbursed"


def test_the_policy_can_add_a_word_that_means_paid(agreement):
    command = imported(agreement, status="Remitted")
    make.change_policy(('paid_words = ["paid",', 'paid_words = ["remitted", "paid",'))

    Desk("release").do("older.success", command, **EVIDENCE)

    assert payments.payment(agreement).state == "disbursed"


def test_proving_many_leaves_a_month_with_two_receipts_or_in_the_future(agreement):
    plain, early = payments.calculated(2)
    rows = [
        older.imported(agreement, receipt=older.receipt()),
        older.imported(agreement, receipt=older.receipt(id="old-8")),
        older.imported(reference=f"{early}/{payments.month(1):%Y-%m}", receipt=older.receipt()),
        older.imported(plain, receipt=older.receipt()),
    ]

    report = Desk("release").do("older.success_many", rows=rows, **EVIDENCE)

    assert report.count("Its month has two receipts") == 2
    assert report.count("Its month is in the future") == 1
    assert Payment.objects.get(state="disbursed").agreement == plain


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, ("P-70", "Ann Lee")),
        ({"payee": "ANN LEE"}, ("P-70", "Ann Lee")),
        ({"payee": "p-70"}, ("P-70", "Ann Lee")),
        ({"payee": "Bo Kim"}, ("unknown", "Bo Kim")),
        ({"payee": "Q-9"}, ("Q-9", "unknown")),
        ({"payee": "Bo Kim", "payee_id": "Q-9"}, ("Q-9", "Bo Kim")),
    ],
)
def test_a_payees_name_is_never_stored_as_an_id(agency, facts, expected):
    (agreement,) = payments.calculated(recipient="Ann Lee", payee_id="P-70")
    Desk("release").do("older.success", imported(agreement, status="paid", **facts), **EVIDENCE)

    paid = payments.payment(agreement)
    assert (paid.payee_id, paid.payee_name) == expected
