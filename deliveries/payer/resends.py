"""Send a legacy command to the payer again. Its `origin` names it, and the caller journals it."""

import json
from collections.abc import Mapping

from django.utils.translation import gettext as _

from deliveries.payer import queries
from deliveries.payer.codes import CommandState
from deliveries.payer.config import configured_payer
from deliveries.payer.models import Command
from workbench.authority.hints import Hint
from workbench.authority.models import Gate
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict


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
