"""Admitting a payment, and what a person may do about one that is stuck."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from uuid import uuid4

from django.utils.translation import gettext as _

from deliveries.payer import queries
from deliveries.payer.codes import SENDS, CommandState, EndReason, Stage
from deliveries.payer.config import Payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import PROGRESS, RECORD_VERSION, Admission, Command
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.parsing import validate
from deliveries.protocol.problems import ProblemError
from deliveries.protocol.schemas import Body, CreateHold
from deliveries.protocol.wire import Operation, command_headers
from workbench.authority.hints import Hint
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Stale
from workbench.database import bulk

# Long enough to outlast an evening's outage. A hold that expires costs only a second release.
HOLD_SECONDS = 24 * 60 * 60


@dataclass(frozen=True)
class CheckedPayment:
    """A payment with the application's verdict, and a person's proof that they may release it."""

    proof: Proof
    case: Case
    month: date
    payment: int
    reference: str
    payee: str
    notes: str
    amount: Decimal
    verdict: str


def admit(payments: Sequence[CheckedPayment], payer: Payer) -> list[Admission]:
    admissions, commands = [], []
    for each in payments:
        each.proof.require_within(payment_hooks().release_action, case=each.case)
        admissions.append(
            Admission(
                case=each.case,
                month=each.month,
                payment=each.payment,
                reference=each.reference,
                payee=each.payee,
                amount=each.amount,
                currency=each.proof.access.policy.agency.currency,
                intent=uuid4(),
                organization=payer.organization,
                admitted_by=each.proof.access.person,
                admitted_at=each.proof.access.now,
            )
        )
    bulk.insert(admissions)
    for each, admission in zip(payments, admissions, strict=True):
        commands.append(
            draft(
                admission,
                _hold(each),
                payer=payer.audience,
                client=payer.hold_client,
                verdict=each.verdict,
                proof=each.proof,
            )
        )
        each.proof.record(admission, event="admission.admit", after={"amount": each.amount})
    bulk.insert(commands)
    return admissions


def draft(
    admission: Admission, body: Body, *, payer: str, client: str, verdict: str, proof: Proof
) -> Command:
    """The command of the admission's present stage. Its key is random, so no other can have it."""
    operation, key = SENDS[Stage(admission.stage)], str(uuid4())
    intent = str(admission.intent) if operation is Operation.BIND else None
    person = proof.access.actor.person
    identity = CommandIdentity(
        operation=operation,
        organization=admission.organization,
        client=client,
        body=body,
        resource=admission.hold,
        bind_intent=intent,
    )
    return Command(
        admission=admission,
        operation=operation.value,
        payer=payer,
        client=client,
        key=key,
        path=operation.path(admission.hold),
        headers=json.dumps(command_headers(key, bind_intent=intent)),
        body=body.model_dump_json(),
        fingerprint=identity.fingerprint(),
        record_version=RECORD_VERSION,
        actor=person.name if person else "",
        verdict=verdict,
        saved_at=proof.access.now,
    )


def send_now(admission: Admission, *, proof: Proof) -> None:
    proof.require("admission.retry", on=admission)
    move(admission, (CommandState.WAITING, CommandState.BLOCKED), CommandState.WAITING)
    proof.record(admission)


def ask_to_settle(admission: Admission, *, proof: Proof) -> None:
    """Give up on the bind's own answer. The fence stays until the payer has settled it."""
    proof.require("admission.settle", on=admission)
    move(admission, (CommandState.WAITING, CommandState.BLOCKED), CommandState.CONCLUDED)
    proof.record(admission)


def close(admission: Admission, *, paid: bool, reason: str, proof: Proof) -> None:
    """For a blocker with no fence: none of its commands can pay, now or later."""
    proof.require("admission.close", on=admission)
    move(admission, (CommandState.BLOCKED,), CommandState.DONE)
    if paid:
        payment_hooks().fence([admission], proof=proof)
        payment_hooks().settle([admission], paid=True, proof=proof)
    admission.stage = Stage.PAID if paid else Stage.UNPAID
    admission.why, admission.ended_at = EndReason.CLOSED, proof.access.now
    bulk.update([admission], *PROGRESS)
    payment_hooks().unblocked([(admission.case_id, admission.month)])
    proof.record(admission, after={"admission_stage": admission.stage}, reason=reason)


def count_other_amount(admission: Admission, amount: Decimal, *, proof: Proof) -> None:
    """Count what another hold paid under a closed admission's reference, in place of its own."""
    proof.require("admission.close", on=admission)
    payment_hooks().count_as_paid(
        admission.case,
        admission.month,
        amount=amount,
        payee="",
        payee_id=admission.payee,
        origin=f"payer:{admission.pk}",
        proof=proof,
    )


def lift_denials(*, proof: Proof) -> None:
    proof.require("command.resume")
    queries.denials().update(state=CommandState.WAITING, due_at=None)
    proof.record(None)
    proof.transaction.journal.hints.add(Hint("admission"))


def move(admission: Admission, sources: Sequence[CommandState], target: CommandState) -> None:
    # A worker claims a command without its case's lock, so the state is judged as it is written.
    if not admission.commands.filter(state__in=sources).update(state=target, due_at=None):
        raise Stale(_("Its command is being sent just now. Look at it again in a moment."))


def _hold(payment: CheckedPayment) -> CreateHold:
    body = {
        "reference": payment.reference,
        "payee": payment.payee,
        "amount": f"{payment.amount:f}",
        "currency": payment.proof.access.policy.agency.currency,
        "notes": payment.notes or None,
        "ttl_seconds": HOLD_SECONDS,
    }
    try:
        return validate(CreateHold, body)
    except ProblemError as refused:
        raise Conflict(
            _("The payer could not take %(reference)s: %(fault)s")
            % {"reference": payment.reference, "fault": refused}
        ) from None
