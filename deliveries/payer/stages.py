"""Taking admissions to their next stage, once a command has concluded.

This is the service's work, so it needs nothing more from the person who admitted the payment.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import cast

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from deliveries.payer import permits, store
from deliveries.payer.codes import SENDS, AttemptOutcome, CommandState, EndReason, Stage
from deliveries.payer.config import Payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import PROGRESS, Admission, Command
from deliveries.protocol.schemas import BindHold, Body, Hold, ReleaseHold, SettleHold, Settlement
from deliveries.protocol.wire import Operation
from workbench.authority.models import Gate
from workbench.authority.proofs import Proof
from workbench.authority.refusals import TryLater
from workbench.database import bulk

AT_ONCE = 200
CONCLUDED = Command.objects.filter(state=CommandState.CONCLUDED)

logger = logging.getLogger(__name__)


def advance(payer: Payer) -> int:
    """How many it looked at. One that cannot be advanced holds up no other."""
    gate = Gate.objects.get()
    ready = permits.allowed(CONCLUDED, gate).order_by("admission_id")
    ids = list(ready.values_list("admission", flat=True)[:AT_ONCE])
    turns = [ids] if ids else []
    for some in turns:
        try:
            _advance(some, payer, gate)
        except (TryLater, OperationalError, InterfaceError):
            raise  # No admission is at fault, so none is blocked for it.
        except Exception:
            if len(some) > 1:
                turns += [[pk] for pk in some]
            else:
                logger.exception("Admission %d could not be taken to its next stage.", some[0])
                _give_up(some, gate)
    return len(ids)


def _advance(ids: Sequence[int], payer: Payer, gate: Gate) -> None:
    with permits.service("command.advance", gate) as current:
        Admission.lock(ids)
        ready = permits.allowed(CONCLUDED, current.access.gate).filter(admission__in=ids)
        commands = list(ready.select_related("admission__case__owner"))
        step = Step(payer, current.prove())
        by_operation = defaultdict(list)
        for command in commands:
            by_operation[command.operation].append(command)
        step.after_holds(by_operation[Operation.CREATE])
        step.after_binds(by_operation[Operation.BIND] + by_operation[Operation.SETTLE])
        for command in by_operation[Operation.RELEASE]:
            step.end(_its(command), Stage.UNPAID)
        Command.objects.filter(pk__in=[each.pk for each in commands]).update(
            state=CommandState.DONE
        )
        bulk.update([_its(command) for command in commands], *PROGRESS)
        bulk.insert(step.saved)
        payment_hooks().unblocked(step.ended)


def _give_up(ids: Sequence[int], gate: Gate) -> None:
    with permits.service("command.advance", gate) as current:
        Admission.lock(ids)
        proof = current.prove()
        ready = permits.allowed(CONCLUDED, proof.access.gate).filter(admission__in=ids)
        if ready.update(state=CommandState.BLOCKED):
            proof.record(Admission.objects.get(pk__in=ids), event="admission.block")


class Step:
    """Gathers what follows from many concluded commands, to be written together."""

    def __init__(self, payer: Payer, proof: Proof) -> None:
        self.payer, self.proof = payer, proof
        self.saved: list[Command] = []
        self.ended: list[tuple[int, date]] = []

    def after_holds(self, commands: Sequence[Command]) -> None:
        admissions = [_its(command) for command in commands]
        changed = payment_hooks().check(admissions, proof=self.proof)
        for command, admission in zip(commands, admissions, strict=True):
            admission.hold = Hold.model_validate_json(command.reply).id
            if admission.pk in changed:
                admission.why = EndReason.CHANGED
                self.follow(command, Stage.RELEASING, ReleaseHold(), changed[admission.pk])
            else:
                admission.fenced_at = self.proof.access.now
                self.follow(command, Stage.BINDING, BindHold(), _("Checked again, and unchanged."))
        payment_hooks().fence([each for each in admissions if each.is_fenced], proof=self.proof)

    def after_binds(self, commands: Sequence[Command]) -> None:
        """Only committed evidence, or a settlement of noncommit, lifts a fence."""
        paid, unpaid = [], []
        for command in commands:
            admission, is_bind = _its(command), command.operation == Operation.BIND
            if is_bind and command.outcome != AttemptOutcome.ACCEPTED:
                body = SettleHold(intent=str(admission.intent))
                self.follow(command, Stage.SETTLING, body, _("The bind gave no evidence."))
            elif is_bind or Settlement.model_validate_json(command.reply).outcome == "committed":
                paid.append(admission)
                self.end(admission, Stage.PAID)
            else:
                unpaid.append(admission)
                admission.why = EndReason.NONCOMMIT
                self.follow(command, Stage.RELEASING, ReleaseHold(), _("It can never be bound."))
        payment_hooks().settle(paid, paid=True, proof=self.proof)
        payment_hooks().settle(unpaid, paid=False, proof=self.proof)

    def follow(self, last: Command, stage: Stage, body: Body, verdict: str) -> None:
        admission, client = _its(last), self.payer.client_for(SENDS[stage])
        admission.stage = stage
        self.saved.append(
            store.draft(
                admission, body, payer=last.payer, client=client, verdict=verdict, proof=self.proof
            )
        )
        self.proof.record(admission, event=f"admission.{stage}", reason=verdict)

    def end(self, admission: Admission, stage: Stage) -> None:
        admission.stage, admission.ended_at = stage, self.proof.access.now
        self.ended.append((admission.case_id, admission.month))
        self.proof.record(admission, event=f"admission.{stage}")


def _its(command: Command) -> Admission:
    return cast(Admission, command.admission)
