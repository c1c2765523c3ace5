"""The records that `workbench verify` compares with the journal."""

from deliveries.recipients.models import Recipient
from workbench.seals.record_checks import Change, RecordCheck, RecordState


class Payees(RecordCheck):
    model = Recipient
    columns = ("payee_id",)

    def replay(self, state: RecordState, change: Change) -> None:
        if change.action in ("recipient.add", "recipient.correct_payee_id"):
            state["payee_id"] = change.after["payee_id"]
