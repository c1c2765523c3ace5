"""What `workbench verify` compares with the journal: every column that says who gets how much."""

from reviews.payments import codes
from reviews.payments.codes import BatchState, Kind, Stage
from reviews.payments.models import Adjustment, Batch, Line, Payment
from workbench.seals.watching import Facts, Rows, State, Watch, cents

OF_A_MONTH = ("agreement_id", "month", "amount")
STATE_AFTER = {
    "payment.write": codes.State.DUE,
    "payment.release": codes.State.RELEASED,
    "payment.withdraw": codes.State.DUE,
    "payment.disburse": codes.State.DISBURSED,
    "payment.return": codes.State.RETURNED,
    "payment.void": codes.State.VOID,
}
UNPROPOSED = {"stage": Stage.OPEN, "resolution": "", "proposed_by_id": None, "approved_by_id": None}


class Payments(Watch):
    model = Payment
    columns = (
        *OF_A_MONTH,
        *("kind", "days", "resolves_id", "recipient_id", "payee_id", "payee_name"),
        *("state", "fence"),
    )
    rows = {"batches": Rows(Line, "payment_id", ("batch_id",))}

    def replay(self, state: State, action: str, after: Facts, case: int, actor: int) -> None:
        if "stored" in after:
            state.update(
                after["stored"] | _of_a_month(after, case),
                kind=after["pays"] or Kind.MONTHLY,
                days=after["days"],
                payee_id=after["payee_id"],
                fence=after.get("fence", ""),
                batches=[],
            )
        if not state or action not in STATE_AFTER:
            return
        state["state"] = STATE_AFTER[action]
        if action == "payment.withdraw":
            state["fence"] = ""
        elif action == "payment.release":
            state["fence"] = after["fence"]
            carrier, _colon, number = after["fence"].partition(":")
            if carrier == "batch":
                state["batches"].append((int(number),))


class Adjustments(Watch):
    model = Adjustment
    columns = (*OF_A_MONTH, "payment_id", "is_return", *UNPROPOSED)

    def replay(self, state: State, action: str, after: Facts, case: int, actor: int) -> None:
        if action == "adjustment.open":
            state.update(after["stored"] | _of_a_month(after, case) | UNPROPOSED)
        elif action == "adjustment.propose":
            state.update(stage=Stage.PROPOSED, resolution=after["resolution"], proposed_by_id=actor)
        elif action == "adjustment.approve":
            state.update(stage=Stage.RESOLVED, approved_by_id=actor)
        elif action == "adjustment.turn_down":
            state.update(UNPROPOSED)
        elif action == "adjustment.supersede":
            state.update(stage=Stage.SUPERSEDED)


class Batches(Watch):
    model = Batch
    columns = ("month", "count", "total", "state", "released_by_id")

    def replay(self, state: State, action: str, after: Facts, case: int, actor: int) -> None:
        if action == "batch.release":
            state.update(month=after["month"], count=after["payments"], total=cents(after["total"]))
            state.update(state=BatchState.RELEASED, released_by_id=actor)
        elif action == "batch.disburse":
            state.update(state=BatchState.DISBURSED)
        elif action == "batch.withdraw":
            state.update(state=BatchState.WITHDRAWN)


def _of_a_month(after: Facts, case: int) -> State:
    return {"agreement_id": case, "month": after["month"], "amount": cents(after["amount"])}
