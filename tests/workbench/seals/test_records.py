"""The database's owner edits records directly, and leaves the journal alone."""

import pytest
from django.db import connection, transaction

from reviews.payments import jobs
from reviews.payments.models import Payment
from tests.support import cast, lifecycle, make, payments
from tests.support.seals import as_owner, found, said, sealed
from workbench.demo.acting import act
from workbench.seals.verifying import verify

EDITS = {
    ("agreement", "reviews_agreement"): [
        "programme = 'relative-rate'",
        "caregiver_id = 0",
        "start_date = start_date - 1",
        "status = 'suspended'",
        "status_since = 'infinity'",
        "status_reason = 'death'",
        "is_reviewed = true",
        "monthly_amount = monthly_amount + 0.01",
        "monthly_amount = 'NaN'",
        "terms_since = terms_since - 1",
        "per_diem_from = start_date",
        "payable_from = '2001-01-01'",
    ],
    ("agreement", "reviews_terms"): ["monthly_amount = 9000", "starts_on = starts_on - 1"],
    ("agreement", "reviews_interval"): ["status = 'expired'", "starts_on = '2001-01-01'"],
    ("agreement", "reviews_handover"): ["former_id = 0", "first_month = '2101-01-01'"],
    ("agreement", "reviews_review"): [
        "due_on = due_on + 365",
        "state = 'superseded', superseded_on = due_on",
    ],
    ("recipient", "deliveries_recipient"): ["payee_id = 'MINE-' || id"],
    ("payment", "payments_payment"): [
        "amount = amount + 0.01",
        "month = month - interval '1 year'",
        "agreement_id = 0",
        "days = days - 1",
        "recipient_id = 0",
        "payee_id = 'MINE'",
        "payee_name = 'Someone Else'",
        "state = 'due', fence = '' WHERE state = 'disbursed'",
        "state = 'void' WHERE state = 'due'",
        "fence = 'batch:0' WHERE fence <> ''",
    ],
    ("payment", "payments_line"): ["batch_id = 0"],
    ("adjustment", "payments_adjustment"): [
        "amount = 5000",
        "payment_id = 0",
        "resolution = 'write_off'",
        "stage = 'resolved', approved_by_id = 0",
        "proposed_by_id = 0",
        "payee_id = 'MINE'",
    ],
    ("batch", "payments_batch"): ["total = 1", "count = 2", "state = 'released'"],
}


def change(code, agreement, **answers):
    lead = cast.person("state.lead")
    act(lead, code, agreement, **lifecycle.answers_to(code) | answers)


@pytest.fixture
def agreement(agency):
    """It has been paid, amended and given a new caregiver, and a top-up awaits approval."""
    made = payments.proposed().agreement
    change("agreement.change_caregiver", made)
    jobs.catch_up()
    sealed()
    assert found() == []
    return made


def found_after(*statements):
    with transaction.atomic():
        as_owner(*statements)
        faults = found()
        transaction.set_rollback(True)
    return faults


def copy_of(table, where, **changes):
    with connection.cursor() as cursor:
        names = [c.name for c in connection.introspection.get_table_description(cursor, table)]
    values = ", ".join(str(changes.get(name, name)) for name in names)
    return f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where}"


def test_an_edit_to_any_value_that_bears_on_money_or_status_is_found(agreement):
    missed = [
        (table, edit)
        for (subject, table), edits in EDITS.items()
        for edit in edits
        if {each[:2] for each in found_after(f"UPDATE {table} SET {edit}")}
        != {("record_altered", subject)}
    ]
    assert missed == []


def test_a_row_added_to_or_taken_from_an_agreements_history_is_found(agreement):
    for table in ("reviews_terms", "reviews_interval", "reviews_handover"):
        last = f"id = (SELECT max(id) FROM {table})"
        for statement in (f"DELETE FROM {table} WHERE {last}", copy_of(table, last, id=10**9)):
            assert found_after(statement) == [("record_altered", "agreement", agreement.pk)]


def test_an_edit_to_a_recovery_or_its_receipts_is_found(agency):
    recovery, receipt = payments.recovery(), {"amount": "50", "received_on": make.today()}
    act(cast.person("finance"), "adjustment.record_receipt", recovery, **receipt)
    assert found() == []
    for edit in (
        "UPDATE payments_adjustment SET remaining = 0",
        "UPDATE payments_adjustment SET collected = 0",
        "UPDATE payments_recoveryreceipt SET amount = 1",
        "DELETE FROM payments_recoveryreceipt",
    ):
        assert found_after(edit) == [("record_altered", "adjustment", recovery.pk)]


def test_an_edited_payment_is_named_with_both_values(agreement):
    payment = payments.payment(agreement)
    as_owner(f"UPDATE payments_payment SET amount = 6000 WHERE id = {payment.pk}")
    assert said() == [
        f"The payment {payment.pk} ({payment}) differs from the journal: "
        'amount is "6000.00", not "600.00".'
    ]


def test_an_inserted_or_deleted_payment_is_named(agreement):
    pk = payments.payment(agreement, 0).pk
    copy = copy_of("payments_payment", f"id = {pk}", id=10**9, month="'2001-01-01'")
    assert found_after(copy) == [("record_inserted", "payment", 10**9)]
    deletion = f"DELETE FROM payments_payment WHERE id = {pk}"
    assert found_after(deletion) == [("record_removed", "payment", pk)]


def test_an_inserted_or_deleted_agreement_is_named(agreement):
    copy = copy_of("reviews_agreement", "true", case_id=10**9)
    assert found_after(copy) == [("record_inserted", "agreement", 10**9)]
    as_owner("DELETE FROM reviews_agreement")
    assert said() == [f"The agreement {agreement.pk} ({agreement}) was deleted."]


def test_honest_work_on_an_edited_record_does_not_launder_it(agency):
    payment = payments.payment()
    as_owner(f"UPDATE payments_payment SET amount = 6000 WHERE id = {payment.pk}")
    payments.disbursed()
    assert Payment.objects.get(pk=payment.pk).state == "disbursed"
    assert found() == [("record_altered", "payment", payment.pk)]


def test_an_edit_that_was_put_back_after_the_payment_went_still_shows(agency):
    payment = payments.payment()
    as_owner(f"UPDATE payments_payment SET amount = 6000 WHERE id = {payment.pk}")
    payments.disbursed()
    as_owner(f"UPDATE payments_payment SET amount = 600 WHERE id = {payment.pk}")
    (sentence,) = said()
    assert sentence.endswith('amount was for a time "6000.00", not "600.00".')


def test_a_payment_that_was_made_due_again_and_paid_twice_shows(agency):
    payment = payments.payment()
    payments.disbursed()
    as_owner(f"UPDATE payments_payment SET state = 'due', fence = '' WHERE id = {payment.pk}")
    payments.disbursed()
    (sentence,) = said()
    assert sentence.endswith('state was for a time "due", not "disbursed".')


def test_an_edit_that_an_honest_change_overwrote_still_shows(agency):
    agreement = make.agreement()
    as_owner("UPDATE reviews_agreement SET monthly_amount = 6000")
    change("agreement.amend", agreement)
    (sentence,) = said()
    assert sentence.endswith('monthly_amount was for a time "6000.00", not "600.00".')


def test_an_entry_rewritten_to_match_an_edit_is_found_instead(agency):
    payment = payments.payment()
    sealed()
    its_own = f"(subject_type, subject_id) = ('payment', {payment.pk})"
    edit = f"UPDATE payments_payment SET amount = 6000 WHERE id = {payment.pk}"
    cover = f"UPDATE journal_entry SET detail = replace(detail, '600.', '6000.') WHERE {its_own}"
    assert [each[0] for each in found_after(edit, cover)] == ["entry_altered"]
    for junk in ("not JSON", "[]", '{"after": 7}', '{"after": {"stored": null}}'):
        wreck = f"UPDATE journal_entry SET detail = '{junk}' WHERE {its_own}"
        assert [each[0] for each in found_after(wreck)] == ["entry_altered", "record_inserted"]


def test_from_a_mark_the_records_worked_on_since_are_compared(agency):
    worked_on, _idle = make.agreements(2)
    sealed()
    mark = verify().mark
    make.submitted(worked_on)
    assert found(since=mark) == []
    as_owner("UPDATE reviews_agreement SET monthly_amount = 1")
    assert found(since=mark) == [("record_altered", "agreement", worked_on.pk)]


def test_every_action_on_an_agreement_leaves_it_as_the_journal_says(agency):
    for code in (*lifecycle.COUNTY_ACTIONS, *lifecycle.REGIONAL_ACTIONS):
        change(code, lifecycle.ready_for(code))
        assert said() == [], code
