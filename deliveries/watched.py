"""What `workbench verify` compares with the journal."""

from deliveries.recipients.models import Recipient
from workbench.seals.watching import Facts, State, Watch


class Payees(Watch):
    model = Recipient
    columns = ("payee_id",)

    def replay(self, state: State, action: str, after: Facts, case: int, actor: int) -> None:
        if action == "recipient.add":
            state["payee_id"] = after["payee_id"]
