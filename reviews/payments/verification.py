"""What `workbench verify` compares with the journal: every column that says who gets how much."""

from decimal import Decimal

from reviews.payments.codes import (
    PAYING,
    UNKNOWN_PAYEE,
    AdjustmentStage,
    BatchState,
    PaymentKind,
    PaymentState,
)
from reviews.payments.models import Adjustment, Batch, BatchLine, Payment, RecoveryReceipt
from reviews.payments.payer import is_an_id
from workbench.seals.record_checks import (
    Change,
    ChildRows,
    Facts,
    RecordCheck,
    RecordState,
    cents,
    expect,
)

MONTH_COLUMNS = ("agreement_id", "month", "amount")
# The state that each event finds a payment in, and the one that it leaves it in.
MOVES = {
    "payment.release": (PaymentState.DUE, PaymentState.RELEASED),
    "payment.withdraw": (PaymentState.RELEASED, PaymentState.DUE),
    "payment.disburse": (PaymentState.RELEASED, PaymentState.DISBURSED),
    "payment.return": (PaymentState.DISBURSED, PaymentState.RETURNED),
    "payment.void": (PaymentState.DUE, PaymentState.VOID),
}
# What an adjustment holds until a resolution is proposed.
UNPROPOSED = {
    "stage": AdjustmentStage.OPEN,
    **dict.fromkeys(["resolution", "payee_id", "payee_id_on_record"], ""),
    **dict.fromkeys(["proposed_by_id", "approved_by_id", "recipient_id"]),
    **dict.fromkeys(["remaining", "collected"], cents(0)),
    "is_unconfirmed": False,
}
RECEIPT_COLUMNS = ("amount", "received_on", "reference", "cancels_id")


class PaymentCheck(RecordCheck):
    model = Payment
    columns = (
        *MONTH_COLUMNS,
        *("kind", "days", "resolves_id", "recipient_id", "payee_id", "payee_name"),
        *("state", "fence"),
    )
    rows = {"batches": ChildRows(BatchLine, "payment_id", ("batch_id",))}

    def replay(self, state: RecordState, change: Change) -> None:
        action, _before, after, case, _actor = change
        if "stored" in after:
            state.update(
                after["stored"] | _month_values(after, case),
                kind=after["pays"] or PaymentKind.MONTHLY,
                days=after["days"],
                payee_id=after["payee_id"],
                state=PaymentState.DISBURSED if "fence" in after else PaymentState.DUE,
                fence=after.get("fence", ""),
                batches=[],
            )
            # Version 0.1.0 took the name on an older receipt for an id. A migration moved it.
            is_nameless = state["fence"].startswith("older:") and not state["payee_name"]
            if is_nameless and not is_an_id(state["payee_id"]):
                state.update(payee_name=state["payee_id"], payee_id=UNKNOWN_PAYEE)
        elif state and action in MOVES:
            _replay_move(state, action, after)


class AdjustmentCheck(RecordCheck):
    model = Adjustment
    columns = (*MONTH_COLUMNS, "payment_id", "is_return", *UNPROPOSED)
    rows = {"receipts": ChildRows(RecoveryReceipt, "adjustment_id", RECEIPT_COLUMNS)}

    def replay(self, state: RecordState, change: Change) -> None:
        action, before, after, case, actor = change
        if action == "adjustment.open":
            state.update(after["stored"] | _month_values(after, case) | UNPROPOSED, receipts=[])
        elif action == "adjustment.propose":
            state.update(
                stage=AdjustmentStage.PROPOSED, resolution=after["resolution"], proposed_by_id=actor
            )
            state.update(after.get("stored", {}), payee_id=after.get("payee_id", ""))
        elif action == "adjustment.approve":
            expect(state, "stage", AdjustmentStage.PROPOSED)
            expect(state, "resolution", after["resolution"])
            expect(state, "amount", cents(after["amount"]))
            state.update(stage=AdjustmentStage.RESOLVED, approved_by_id=actor)
            if after["resolution"] not in PAYING:
                state["remaining"] = cents(after["amount"]).removeprefix("-")
                # Version 0.1.0 stored nothing with an approval.
                state["is_unconfirmed"] = "stored" not in after
        elif action == "adjustment.turn_down":
            state.update(UNPROPOSED)
        elif action == "adjustment.supersede":
            state.update(stage=AdjustmentStage.SUPERSEDED)
        elif "remaining" in after:
            expect(state, "remaining", cents(before["remaining"]))
            state["remaining"] = cents(after["remaining"])
            if action != "adjustment.lapse":
                state["is_unconfirmed"] = False
            if amount := after.get("received"):
                state["collected"] = cents(str(Decimal(state["collected"]) + Decimal(amount)))
                details = after["received_on"], after["receipt_reference"]
                state["receipts"].append((cents(amount), *details, after["stored"]["cancels_id"]))


class BatchCheck(RecordCheck):
    model = Batch
    columns = ("month", "count", "total", "state", "released_by_id")

    def replay(self, state: RecordState, change: Change) -> None:
        action, _before, after, _case, actor = change
        if action == "batch.release":
            state.update(month=after["month"], count=after["payments"], total=cents(after["total"]))
            state.update(state=BatchState.RELEASED, released_by_id=actor)
        elif action == "batch.disburse":
            state.update(state=BatchState.DISBURSED)
        elif action == "batch.withdraw":
            state.update(state=BatchState.WITHDRAWN)


def _replay_move(state: RecordState, action: str, after: Facts) -> None:
    found, left = MOVES[action]
    expect(state, "state", found)
    expect(state, "amount", cents(after["amount"]))
    state["state"] = left
    if action == "payment.withdraw":
        state["fence"] = ""
    elif action == "payment.release":
        state["fence"] = after["fence"]
        carrier, _colon, number = after["fence"].partition(":")
        if carrier == "batch":
            state["batches"].append((int(number),))


def _month_values(after: Facts, case: int) -> RecordState:
    return {"agreement_id": case, "month": after["month"], "amount": cents(after["amount"])}
