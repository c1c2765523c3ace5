"""What legacy commands do through the payer: block months, count payments and send again.

The caller has locked the cases, and journals what it does. An `origin` names the legacy command.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from deliveries.payer import queries
from deliveries.payer.codes import CommandState
from deliveries.payer.config import configured_payer
from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Block, Command
from deliveries.payer.queries import unresolved
from workbench.authority.hints import Hint
from workbench.authority.models import Case, Gate
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict


def block(blocks: Sequence[Block], *, proof: Proof) -> None:
    """Keep anything in these months from being released, fenced or repaired."""
    proof.require(proof.action.code, on=proof.subject)
    Block.objects.bulk_create(blocks, ignore_conflicts=True, batch_size=2000)


def unblock(origins: Collection[str], *, proof: Proof) -> None:
    proof.require(proof.action.code, on=proof.subject)
    blocks = Block.objects.filter(origin__in=origins)
    months = set(blocks.values_list("case", "month"))
    blocks.delete()
    payment_hooks().unblocked(months)


def has_gone_out(case_id: int, month: date) -> bool:
    """Return whether this workbench has paid the month, or may be paying it."""
    is_admitted = unresolved().filter(case=case_id, month=month).exists()
    return is_admitted or payment_hooks().has_gone_out(case_id, month)


def count_as_paid(
    case: Case,
    month: date,
    *,
    amount: Decimal,
    payee: str = "",
    payee_id: str = "",
    origin: str,
    proof: Proof,
) -> None:
    """Record a payment made elsewhere. Any difference from what was due becomes an adjustment."""
    proof.require_within(proof.action.code, case=case)
    payment_hooks().count_as_paid(
        case, month, amount=amount, payee=payee, payee_id=payee_id, origin=origin, proof=proof
    )


def count_as_unpaid(case: Case, month: date, *, origin: str, proof: Proof) -> bool:
    """Take back what `count_as_paid` recorded, and return whether it had recorded anything."""
    proof.require_within(proof.action.code, case=case)
    return payment_hooks().count_as_unpaid(case, month, origin=origin, proof=proof)


def send_again(
    *,
    origin: str,
    client: str,
    key: str,
    path: str,
    headers: Mapping[str, str],
    body: str,
    record_version: str,
    verdict: str,
    proof: Proof,
) -> Command:
    """Have the worker send exactly this, adding only a credential, until the payer answers it.

    It goes during the pause in which it is authorized, and during no later one.
    """
    proof.require(proof.action.code, on=proof.subject)
    payer = configured_payer()
    if payer is None or client not in payer.private_keys:
        raise Conflict(_("The host's settings have no payer with a client called %s.") % client)
    if Command.objects.filter(origin=origin).exclude(state=CommandState.DONE).exists():
        raise Conflict(_("This command is already being sent again."))
    proof.transaction.journal.hints.add(Hint("admission"))
    return Command.objects.create(
        origin=origin,
        payer=payer.audience,
        client=client,
        key=key,
        path=path,
        headers=json.dumps(dict(headers)),
        body=body,
        record_version=record_version,
        actor=proof.access.person.name,
        verdict=verdict,
        saved_at=proof.access.now,
        named_in=proof.access.gate.epoch,
    )


def is_being_sent(origin: str, gate: Gate) -> bool:
    """Return whether the command is unanswered, and no pause is holding it up."""
    unanswered = Command.objects.filter(origin=origin).exclude(state=CommandState.DONE)
    return queries.sendable(unanswered, gate).exists()


def stop_sending(origin: str, *, proof: Proof) -> None:
    """Cancel a command that is waiting to be sent again, or refuse if it is in flight."""
    proof.require(proof.action.code, on=proof.subject)
    commands = Command.objects.filter(origin=origin)
    commands.filter(state=CommandState.WAITING).update(state=CommandState.DONE)
    if commands.exclude(state=CommandState.DONE).exists():
        raise Conflict(_("This command is in flight. Try again once its attempt has ended."))
