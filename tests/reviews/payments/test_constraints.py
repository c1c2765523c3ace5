"""What the database refuses by itself, whatever the code above it does."""

import pytest
from django.db import DatabaseError, connection

from tests.support import make, payments

pytestmark = pytest.mark.usefixtures("agency")

PAYMENT = {
    "agreement_id": "agreement_id",
    "recipient_id": "recipient_id",
    "month": "'2020-01-01'",
    "amount": "10",
    "revision": "1",
    "kind": "'monthly'",
    "state": "'due'",
    "days": "3",
    "payee_id": "'P'",
    "payee_name": "''",
    "resolves_id": "NULL",
    "fence": "''",
}
ADJUSTMENT = {
    "agreement_id": "agreement_id",
    "payment_id": "payment_id",
    "month": "month",
    "amount": "10",
    "revision": "1",
    "is_return": "false",
    "stage": "'resolved'",
    "resolution": "'top_up'",
    "note": "''",
    "proposed_by_id": "(SELECT min(id) FROM authority_person)",
    "approved_by_id": "(SELECT max(id) FROM authority_person)",
}
RECOVERY = {"resolution": "'recovery'", "amount": "-10"}
UNDECIDED = {"stage": "'open'", "resolution": "''", "approved_by_id": "NULL"}


def execute(statement):
    with make.past_the_guards(), connection.cursor() as cursor:
        cursor.execute(statement)


def insert(table, values):
    columns, row = ", ".join(values), ", ".join(values.values())
    execute(f"INSERT INTO {table} ({columns}) SELECT {row} FROM {table} ORDER BY id LIMIT 1")


def probe(table, sound, faults):
    for constraint, fault in faults:
        with pytest.raises(DatabaseError, match=constraint):
            insert(table, sound | fault)
    insert(table, sound)


def test_a_payment_has_its_shape_and_a_month_has_one_that_is_live():
    payments.calculated()
    faults = [
        ("one_live_payment", {"month": "month"}),
        ("payment_a_month", {"month": "'2020-01-02'"}),
        ("payment_positive", {"amount": "0"}),
        ("payment_kind", {"days": "NULL"}),
        ("payment_kind", {"kind": "'top_up'"}),
        ("payment_state", {"state": "'released'"}),
        ("payment_state", {"state": "'released'", "fence": "'batch:1'", "payee_id": "''"}),
        ("payment_state", {"fence": "'batch:1'"}),
        ("payment_state", {"state": "'lost'"}),
    ]
    probe("payments_payment", PAYMENT, faults)


def test_an_adjustment_is_resolved_by_two_people_in_a_way_that_fits():
    payments.adjustment()
    faults = [
        ("adjustment_stage", {"approved_by_id": ADJUSTMENT["proposed_by_id"]}),
        ("adjustment_stage", {"approved_by_id": "NULL"}),
        ("adjustment_stage", {"proposed_by_id": "NULL"}),
        ("adjustment_stage", {"resolution": "''"}),
        ("adjustment_stage", UNDECIDED),
        ("adjustment_not_zero", {"amount": "0"}),
        ("resolution_fits", {"amount": "-10"}),
        ("resolution_fits", {"resolution": "'reissue'"}),
        ("adjustment_balance", {"remaining": "1"}),
        ("adjustment_balance", {"resolution": "'write_off'", "collected": "1"}),
        ("adjustment_balance", RECOVERY | {"remaining": "6", "collected": "5"}),
        ("adjustment_balance", RECOVERY | {"collected": "-1"}),
        ("one_unresolved_adjustment", UNDECIDED | {"proposed_by_id": "NULL"}),
    ]
    probe("payments_adjustment", ADJUSTMENT, faults)


def test_what_two_officers_approved_cannot_be_altered():
    payments.recovery()
    for change in ("payee_id = 'X'", "resolution = 'write_off'"):
        with pytest.raises(DatabaseError, match="pgtrigger"):
            execute(f"UPDATE payments_adjustment SET {change}")
    execute("UPDATE payments_adjustment SET remaining = 0")


def test_what_was_released_cannot_be_voided_altered_or_removed():
    payments.calculated()
    payments.released()
    for change in [
        "UPDATE payments_payment SET state = 'void', fence = '' WHERE state = 'released'",
        "UPDATE payments_payment SET fence = 'batch:0' WHERE state = 'released'",
        "UPDATE payments_payment SET state = 'disbursed', amount = 1 WHERE state = 'released'",
        "UPDATE payments_payment SET state = 'disbursed', payee_id = 'X' WHERE state = 'released'",
        "UPDATE payments_batch SET state = 'disbursed', total = 1",
        "DELETE FROM payments_line",
        "DELETE FROM payments_payment",
    ]:
        with pytest.raises(DatabaseError, match=r"pgtrigger|Refused"):
            execute(change)
    execute("UPDATE payments_payment SET state = 'disbursed' WHERE state = 'released'")
