"""Take admissions to their next stage, once their commands have concluded.

The system does this, so it needs nothing more from the person who admitted the payment.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import cast

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from deliveries.payer import queries, store
from deliveries.payer.codes import AttemptOutcome, CommandState, EndReason, Stage
from deliveries.payer.config import Payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import PROGRESS_FIELDS, Admission, Command
from deliveries.protocol.schemas import BindHold, Body, Hold, ReleaseHold, SettleHold, Settlement
from deliveries.protocol.wire import Operation
from workbench.authority.models import Gate
from workbench.authority.proofs import Proof
from workbench.authority.refusals import TryLater
from workbench.database import bulk

BATCH_SIZE = 200
CONCLUDED = Command.objects.filter(state=CommandState.CONCLUDED)

logger = logging.getLogger(__name__)


def advance(payer: Payer) -> int:
    """Advance a batch of admissions, and return its size.

    If the batch fails, each is tried alone, so that one faulty admission holds up no other.
    """
    gate = Gate.objects.get()
    ready = queries.sendable(CONCLUDED, gate).order_by("admission_id")
    ids = list(ready.values_list("admission", flat=True)[:BATCH_SIZE])
    batches = [ids] if ids else []
    for batch in batches:
        try:
            _advance(batch, payer, gate)
        except (TryLater, OperationalError, InterfaceError):
            raise  # No admission is at fault, so none is blocked for it.
        except Exception:
            if len(batch) > 1:
                batches += [[pk] for pk in batch]
            else:
                logger.exception("Admission %d could not be taken to its next stage.", batch[0])
                _block(batch, gate)
    return len(ids)


def _advance(ids: Sequence[int], payer: Payer, gate: Gate) -> None:
    with store.worker_transaction("command.advance", gate) as current:
        Admission.lock(ids)
        ready = queries.sendable(CONCLUDED, current.access.gate).filter(admission__in=ids)
        commands = list(ready.select_related("admission__case__owner"))
        changes = StageChanges(payer, current.prove())
        by_operation = defaultdict(list)
        for command in commands:
            by_operation[command.operation].append(command)
        changes.after_holds(by_operation[Operation.CREATE])
        changes.after_binds(by_operation[Operation.BIND] + by_operation[Operation.SETTLE])
        for command in by_operation[Operation.RELEASE]:
            changes.end(_admission_of(command), Stage.UNPAID)
        Command.objects.filter(pk__in=[each.pk for each in commands]).update(
            state=CommandState.DONE
        )
        bulk.update([_admission_of(command) for command in commands], *PROGRESS_FIELDS)
        bulk.insert(changes.new_commands)
        payment_hooks().unblocked(changes.ended_months)


def _block(ids: Sequence[int], gate: Gate) -> None:
    with store.worker_transaction("command.advance", gate) as current:
        Admission.lock(ids)
        proof = current.prove()
        ready = queries.sendable(CONCLUDED, proof.access.gate).filter(admission__in=ids)
        if ready.update(state=CommandState.BLOCKED):
            proof.record(Admission.objects.get(pk__in=ids), event="admission.block")


class StageChanges:
    """Collects the changes that follow from many concluded commands, to save them together."""

    def __init__(self, payer: Payer, proof: Proof) -> None:
        self.payer, self.proof = payer, proof
        self.new_commands: list[Command] = []
        self.ended_months: list[tuple[int, date]] = []

    def after_holds(self, commands: Sequence[Command]) -> None:
        """Fence and bind each payment that is unchanged, and give up the hold on any other."""
        admissions = [_admission_of(command) for command in commands]
        changed = payment_hooks().check(admissions, proof=self.proof)
        for command, admission in zip(commands, admissions, strict=True):
            admission.hold = Hold.model_validate_json(command.reply).id
            if admission.pk in changed:
                admission.why = EndReason.CHANGED
                self.begin(command, Stage.RELEASING, ReleaseHold(), changed[admission.pk])
            else:
                admission.fenced_at = self.proof.access.now
                self.begin(command, Stage.BINDING, BindHold(), _("Checked again, and unchanged."))
        payment_hooks().fence([each for each in admissions if each.is_fenced], proof=self.proof)

    def after_binds(self, commands: Sequence[Command]) -> None:
        """Lift each fence for which the payer gave a final answer, and settle the other binds."""
        paid, unpaid = [], []
        for command in commands:
            admission, is_bind = _admission_of(command), command.operation == Operation.BIND
            if is_bind and command.outcome != AttemptOutcome.ACCEPTED:
                body = SettleHold(intent=str(admission.intent))
                self.begin(
                    command, Stage.SETTLING, body, _("The payer did not confirm the payment.")
                )
            elif is_bind or Settlement.model_validate_json(command.reply).outcome == "committed":
                paid.append(admission)
                self.end(admission, Stage.PAID)
            else:
                unpaid.append(admission)
                admission.why = EndReason.NONCOMMIT
                self.begin(
                    command,
                    Stage.RELEASING,
                    ReleaseHold(),
                    _("The payer says that it did not pay, and will not."),
                )
        payment_hooks().settle(paid, paid=True, proof=self.proof)
        payment_hooks().settle(unpaid, paid=False, proof=self.proof)

    def begin(self, last: Command, stage: Stage, body: Body, verdict: str) -> None:
        admission = _admission_of(last)
        admission.stage = stage
        command = store.build_command(admission, body, self.payer, verdict, proof=self.proof)
        command.payer = last.payer  # The hold is there, even if the settings name another payer.
        self.new_commands.append(command)
        self.proof.record(admission, event=f"admission.{stage}", reason=verdict)

    def end(self, admission: Admission, stage: Stage) -> None:
        admission.stage, admission.ended_at = stage, self.proof.access.now
        self.ended_months.append((admission.case_id, admission.month))
        self.proof.record(admission, event=f"admission.{stage}")


def _admission_of(command: Command) -> Admission:
    return cast(Admission, command.admission)
